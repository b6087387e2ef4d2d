import gzip

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from yizhan.core.errors import Problem
from yizhan.documents.fetch import fetch, is_public, may_connect

PRIVATE = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1
255.255.255.255 :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 64:ff9b:1::1
2002:a00:1::1 2001::1"""
PUBLIC = "8.8.8.8 172.32.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808"


def test_addresses_are_classified_through_every_disguise():
    assert list(filter(is_public, PRIVATE.split() + PUBLIC.split())) == PUBLIC.split()


def test_the_operator_allows_names_addresses_and_networks():
    allowed = ["Wiki.corp", "10.2.0.0/16", "192.168.1.7"]
    assert may_connect("wiki.corp", "10.9.9.9", allowed)
    assert may_connect("other.corp", "::ffff:10.2.3.4", allowed)
    assert may_connect("nas", "192.168.1.7", allowed)
    assert not may_connect("evil-wiki.corp", "10.9.9.9", allowed)
    assert not may_connect("wiki.corp", "10.9.9.9", False)


@pytest.fixture
async def site():
    async def serve(request):
        server.paths.append(request.path)
        attachment = {"Content-Disposition": "attachment; filename*=UTF-8''%E5%B9%B4%E5%81%87.csv"}
        return {
            "/wiki/v1.2": web.Response(text="<p>Ten days", content_type="text/html"),
            "/download": web.Response(text="a,b", headers=attachment),
            "/go": web.Response(status=302, headers={"Location": request.query.get("to", "/go")}),
            "/large": web.Response(body=gzip.compress(b"x" * 100_000), headers={"Content-Encoding": "gzip"}),
        }.get(request.path, web.Response(status=404))

    app = web.Application()
    app.router.add_get("/{path:.*}", serve)
    async with Server(app) as server:
        server.paths = []
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_a_private_address_is_refused_before_anything_is_sent(site, host):
    with pytest.raises(Problem, match="private address"):
        await fetch(f"http://{host}:{site.port}/download", allow_private=False, max_bytes=1000)
    assert site.paths == []


async def test_each_redirect_is_checked_again(site):
    url = f"http://localhost:{site.port}/go?to=http://127.0.0.1:{site.port}/download"
    with pytest.raises(Problem, match=r"127\.0\.0\.1 is a private address"):
        await fetch(url, allow_private=["localhost"], max_bytes=1000)
    assert site.paths == ["/go"]


@pytest.mark.parametrize(
    ("path", "name", "data"), [("/wiki/v1.2", "v1.2.html", b"<p>Ten days"), ("/download", "年假.csv", b"a,b")]
)
async def test_a_download_is_named_for_its_format(site, path, name, data):
    fetched = await fetch(str(site.make_url(f"/go?to={path}")), allow_private=True, max_bytes=1000)
    assert (fetched.url, fetched.name, fetched.data) == (str(site.make_url(path)), name, data)


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/large", "larger than"), ("/go", "redirecting"), ("/go?to=about:blank", "not a web"), ("/x?key=sesame", "404")],
)
async def test_a_failure_names_its_cause_and_no_secret(site, path, cause):
    with pytest.raises(Problem, match=cause) as caught:
        await fetch(str(site.make_url(path)), allow_private=True, max_bytes=1000)
    assert "sesame" not in str(caught.value)
