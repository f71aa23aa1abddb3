# The image, with what the rendering tests need. The tests themselves are mounted when it runs.
FROM thumbnailer
USER root
COPY requirements-dev.lock /
RUN apt-get update \
 && apt-get install -y --no-install-recommends gcc libc6-dev python3-pip \
 && /usr/bin/pip --python /opt/thumbnailer/bin/python install --no-cache-dir --require-hashes \
      -r /requirements-dev.lock
USER 10001
ENTRYPOINT ["tini", "--"]
