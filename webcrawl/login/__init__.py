"""Logs in through a form. Only a crawl with login_url imports this."""
