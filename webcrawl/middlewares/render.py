from scrapy.exceptions import NotConfigured


class RenderMiddleware:
    def __init__(self):
        raise NotConfigured
