"""An S3 server on loopback, which the program finds through its environment."""

import logging
import os
import socket
import threading
import uuid
from dataclasses import dataclass, field

import boto3
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

SETTINGS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}


@dataclass
class Request:
    method: str
    path: str
    query: str
    range: str | None


@dataclass
class Server:
    """Keeps every request, denies those for which `denies` is true, and `drops` others midway."""

    endpoint: str = ""
    requests: list[Request] = field(default_factory=list)
    denies: object = None
    drops: object = None
    moto: object = field(default_factory=lambda: DomainDispatcherApplication(create_backend_app))

    def __call__(self, environ, respond):
        keys = "REQUEST_METHOD", "PATH_INFO", "QUERY_STRING", "HTTP_RANGE"
        request = Request(*map(environ.get, keys))
        self.requests.append(request)
        if self.denies and self.denies(request):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            respond("403 Forbidden", [("Content-Type", "application/xml")])
            return [b"<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"]
        if self.drops and self.drops(request):
            return self.drop(environ, respond)
        return self.moto(environ, respond)

    def drop(self, environ, respond):
        if environ["REQUEST_METHOD"] == "GET":
            body = b"".join(self.moto(environ, respond))
            yield body[: len(body) // 2]
        environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
        raise ConnectionResetError


@dataclass
class Bucket:
    name: str
    server: Server
    client: object

    def url(self, key=""):
        return f"s3://{self.name}/{key}"

    def put(self, key, content):
        self.client.put_object(Bucket=self.name, Key=key, Body=content)
        return self.url(key)

    def get(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def keys(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return [entry["Key"] for page in pages for entry in page.get("Contents", [])]


@pytest.fixture(scope="module")
def s3_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = Server()
    listener = make_server("127.0.0.1", 0, server, threaded=True)
    server.endpoint = f"http://127.0.0.1:{listener.server_port}"
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    yield server
    listener.shutdown()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """A new, empty bucket."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in {**SETTINGS, "AWS_ENDPOINT_URL": s3_server.endpoint}.items():
        monkeypatch.setenv(name, value)
    s3_server.denies = s3_server.drops = None
    client = boto3.Session().client("s3", endpoint_url=s3_server.endpoint)
    name = uuid.uuid4().hex
    client.create_bucket(Bucket=name)
    s3_server.requests.clear()
    return Bucket(name, s3_server, client)
