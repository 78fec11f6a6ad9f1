# scrapyd-deploy builds its egg through this file; pyproject.toml holds the metadata.
from setuptools import setup

setup()
