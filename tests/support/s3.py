import logging
from contextlib import contextmanager

import boto3
from moto.server import ThreadedMotoServer

from .proxy import Proxy

logging.getLogger("werkzeug").setLevel(logging.ERROR)


class Bucket:
    """An S3 server on loopback, which Thumbnailer reaches through `proxy`."""

    name = "library"

    def __init__(self):
        self._server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        self._server.start()
        self.proxy = Proxy(self._server.get_host_and_port()[1])
        self.environment = {
            "AWS_ENDPOINT": f"http://127.0.0.1:{self.proxy.port}",
            "AWS_ALLOW_HTTP": "true",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_REGION": "us-east-1",
        }
        self.client = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=f"http://127.0.0.1:{self.proxy.target}",
            aws_access_key_id="test",
            aws_secret_access_key="test",
        )
        self.client.create_bucket(Bucket=self.name)

    def close(self):
        for key in self.contents():
            self.delete(key)
        self.proxy.stop()
        self._server.stop()

    def delete(self, key):
        self.client.delete_object(Bucket=self.name, Key=key)

    def put(self, key, content, **options):
        self.client.put_object(Bucket=self.name, Key=key, Body=content, **options)

    def contents(self):
        listed = self.client.list_objects_v2(Bucket=self.name).get("Contents", [])
        return {each["Key"]: each["ETag"] for each in listed}


@contextmanager
def temporary_bucket():
    bucket = Bucket()
    try:
        yield bucket
    finally:
        bucket.close()
