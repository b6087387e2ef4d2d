"""What the stand-ins for DingTalk, Feishu and WeCom share: a WebSocket that pushes, tokens, and their encryption."""

import itertools

from aiohttp import WSMsgType, web
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from tests.support.channels.contract import Platform, until

TOKEN_SECONDS = 7200


def encrypt_cbc(data, *, key, iv, padded_to):
    padding = padded_to - len(data) % padded_to
    encryptor = Cipher(algorithms.AES(key), modes.CBC(iv)).encryptor()
    return encryptor.update(data + bytes([padding]) * padding) + encryptor.finalize()


class Pushing(Platform):
    def __init__(self, around):
        super().__init__(around)
        self.sockets = []
        self.most_links = 0
        self.tokens = {}
        self.media = {}
        self._silent = []
        self._numbers = itertools.count(1)

    @property
    def links(self):
        return len(self.sockets)

    def now(self):
        return self.around.clock.now()

    def new_id(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def require(self, condition, violation):
        if not condition:
            self.violations.append(violation)

    def keep(self, data, prefix="media"):
        name = self.new_id(prefix)
        self.media[name] = data
        return name

    def issue_token(self):
        token = self.new_id("access-token-")
        self.tokens[token] = self.now() + TOKEN_SECONDS
        return token

    def is_valid(self, token):
        return self.now() < self.tokens.get(token, 0)

    async def expire_token(self):
        self.tokens = dict.fromkeys(self.tokens, 0)

    async def hold(self, request, on_frame, greeting=None):
        socket = web.WebSocketResponse(autoping=False, timeout=0.1)
        await socket.prepare(request)
        self.sockets.append(socket)
        self.links_opened += 1
        self.most_links = max(self.most_links, self.links)
        try:
            if greeting:
                await socket.send_json(greeting)
            async for message in socket:
                if socket in self._silent:
                    continue
                if message.type == WSMsgType.PING:
                    await socket.pong(message.data)
                elif message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    await on_frame(socket, message.data)
        except ConnectionError:
            pass
        finally:
            self.sockets.remove(socket)
        return socket

    async def live_socket(self):
        def live():
            return [socket for socket in self.sockets if socket not in self._silent and not socket.closed]

        await until(live)
        return live()[-1]

    async def drop_link(self):
        await (await self.live_socket()).close(code=1011)

    async def go_silent(self):
        self._silent += self.sockets
