from scrapy.exceptions import NotConfigured


class LoginMiddleware:
    def __init__(self):
        raise NotConfigured
