"""What `scrapy export` writes, one module for each word after it."""
