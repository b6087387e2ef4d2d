"""Makes a fetched page's links usable by a reader who does not know where the page came from."""

import string
from contextlib import suppress
from urllib.parse import quote, urldefrag, urljoin

from lxml import etree, html

from yizhan.documents.decoding import decode_text

LARGEST_PAGE = 4 * 2**20
"""It is parsed in this process, without the document reader's limits."""
LONGEST_ADDRESS, LONGEST_LABEL = 2000, 80


def with_full_addresses(data: bytes, url: str) -> tuple[bytes, dict[str, str]]:
    """The page with its relative links resolved, and the text of each link by its address. Blocks."""
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True)
    text = decode_text(data) if len(data) <= LARGEST_PAGE else ""
    root = etree.fromstring(text.encode(errors="replace"), parser) if text.strip() else None
    if root is None:
        return data, {}
    base, links = url, dict[str, str]()
    with suppress(ValueError):
        base = urljoin(url, root.xpath("string(//base/@href)")[:LONGEST_ADDRESS])
    for link in root.iterfind(".//a[@href]"):
        with suppress(ValueError):
            address = quote(urljoin(base, link.attrib.pop("href").strip()), safe=string.punctuation)
            if urldefrag(address).url != urldefrag(url).url and len(address) <= LONGEST_ADDRESS:
                link.set("href", address)
                label = " ".join((link.text_content().strip() or link.xpath("string(@title | .//@alt)")).split())
                if label and address.startswith(("http://", "https://")):
                    links.setdefault(address, label[:LONGEST_LABEL])
    # The mark at the start outweighs whatever encoding the page declares.
    return html.tostring(root, encoding="unicode").encode("utf-8-sig"), links
