"""A LibreOffice that stays running, exporting page one to PNG over UNO."""

import os
import subprocess
import sys
import time

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException

from . import answer_each_line

FILTERS = {"docx": "writer_png_Export", "pptx": "impress_png_Export", "xlsx": "calc_png_Export"}
ADDRESS = f"pipe,name=thumbnailer-benchmark-{os.getpid()};urp;"
scratch = sys.argv[1]


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect():
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(300):
        try:
            remote = resolver.resolve(f"uno:{ADDRESS}StarOffice.ComponentContext")
            return remote.ServiceManager.createInstance("com.sun.star.frame.Desktop")
        except NoConnectException:
            time.sleep(0.1)
    raise SystemExit("LibreOffice did not start")


def render(path):
    address = uno.systemPathToFileUrl(path)
    document = desktop.loadComponentFromURL(
        address, "_blank", 0, properties(Hidden=True, ReadOnly=True)
    )
    width, height = (256, 192) if path.endswith("pptx") else (181, 256)
    size = uno.Any(
        "[]com.sun.star.beans.PropertyValue", properties(PixelWidth=width, PixelHeight=height)
    )
    document.storeToURL(
        f"file://{scratch}/cover.png", properties(FilterName=FILTERS[path[-4:]], FilterData=size)
    )
    document.close(True)


profile = f"-env:UserInstallation=file://{scratch}/profile"
with subprocess.Popen(
    ["soffice", "--headless", "--norestore", f"--accept={ADDRESS}", profile],
    stdout=subprocess.DEVNULL,
    stderr=subprocess.DEVNULL,
):
    desktop = connect()
    try:
        answer_each_line(render)
    finally:
        desktop.terminate()
