"""What takes the place of Scrapy's own parts: scheduler, downloader and the choice of components."""
