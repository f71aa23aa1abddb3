"""Machines unlike ours: one with very many cores, and a Python built without some calls."""

import os
import subprocess

from fixtures import SAMPLES
from thumbnailer.render import Renderer, RenderOptions
from thumbnailer.render.engines import processes

# Each way in which a library counts the cores.
MANY_CORES = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
enum { CORES = 384 };
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  CPU_ZERO_S(size, set);
  for (int core = 0; core < CORES; core++) CPU_SET_S(core, size, set);
  return 0;
}
int pthread_getaffinity_np(pthread_t thread, size_t size, cpu_set_t *set) {
  return sched_getaffinity(0, size, set);
}
int get_nprocs(void) { return CORES; }
long sysconf(int name) {
  if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF) return CORES;
  return ((long (*)(int))dlsym(RTLD_NEXT, "sysconf"))(name);
}
"""
THREADED = ("dng", "heic", "avif", "jp2", "jpg", "png", "tiff", "tif", "mp4", "doc", "xls", "ppt")


async def test_pictures_are_the_same_with_hundreds_of_cores(
    with_libreoffice, tmp_path, monkeypatch
):
    samples = [path for path in SAMPLES.iterdir() if path.suffix[1:] in THREADED]
    usual = [(await with_libreoffice.render(path, size=1024)).data for path in samples]
    shim = tmp_path / "many_cores.so"
    command = ["gcc", "-shared", "-fPIC", "-x", "c", "-o", shim, "-"]
    subprocess.run(command, input=MANY_CORES, text=True, check=True)
    monkeypatch.setattr(processes, "INHERITED", ("LD_PRELOAD", *processes.INHERITED))
    async with Renderer(RenderOptions()) as renderer:
        await renderer.engines.tabs.make_ready()  # Playwright's driver is to see the true count.
        monkeypatch.setenv("LD_PRELOAD", str(shim))
        for path, expected in zip(samples, usual, strict=True):
            assert (await renderer.render(path, size=1024)).data == expected, path.name
    assert len(samples) > 8


async def test_python_without_memfd_create(monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    async with Renderer() as renderer:
        assert (await renderer.render(SAMPLES / "hills.png")).format == "png"
