"""Serve Horizon and its static files: horizon.py PORT."""

import sys

import whitenoise
from cheroot import wsgi
from django.conf import settings
from openstack_dashboard.wsgi import application

if __name__ == "__main__":
    site = whitenoise.WhiteNoise(application, root=settings.STATIC_ROOT, prefix=settings.STATIC_URL)
    wsgi.Server(("127.0.0.1", int(sys.argv[1])), site, timeout=300).start()
