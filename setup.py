"""Gives setuptools the fields that stand in settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

parser = ConfigParser()
parser.read_string(Path(__file__).with_name("settings.ini").read_text(encoding="utf-8"))
settings = {name: value.split() for name, value in parser.defaults().items()}

setup(
    keywords=settings["keywords"],
    install_requires=settings["requirements"],
    extras_require={"dev": settings["dev_requirements"], "vectors": settings["vectors_requirements"]},
    entry_points={"console_scripts": settings["console_scripts"], "nbdev": ["memnet_nb=memnet_nb._modidx:d"]},
)
