"""What every handler of the web port can reach."""

from aiohttp import web

from walkon.wiring import Parts

PARTS = web.AppKey("parts", Parts)
