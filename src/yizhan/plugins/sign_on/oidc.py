"""OpenID Connect's authorization code flow, with PKCE. Authlib builds the requests and checks the ID token."""

from collections.abc import Mapping

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from yizhan.channels import wire
from yizhan.channels.context import Network
from yizhan.config.web import OidcSettings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.identity.tables.accounts import Role
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.sign_on.provider import Attempt, Refused, User

PROVIDER = Phrase("the sign-on provider").en
ALGORITHMS = [f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA", "Ed25519"]
LEEWAY_SECONDS = 120
ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


@frozen
class Oidc:
    settings: OidcSettings
    network: Network

    async def check(self) -> str:
        found = await self._discover()
        keys = await self._keys(found)
        # A made-up code fails either way, but the error tells whether the client's id and secret were accepted.
        answer = await self._exchange(found, Attempt("check", "https://localhost/"), "check")
        if answer.status == 401 or answer.body.get("error") in ("invalid_client", "unauthorized_client"):
            raise Problem("The provider does not accept this client.", next_step="Check client_id and client_secret.")
        return Phrase("{issuer}, with {n} signing {n:key|keys}", issuer=found["issuer"], n=len(keys.keys)).en

    async def address(self, attempt: Attempt) -> str:
        address: str = prepare_grant_uri(
            (await self._discover())["authorization_endpoint"],
            self.settings.client_id,
            "code",
            attempt.callback,
            self.settings.scopes,
            attempt.state,
            nonce=attempt.nonce,
            code_challenge=create_s256_code_challenge(attempt.verifier),
            code_challenge_method="S256",
        )
        return address

    async def user(self, attempt: Attempt, query: Mapping[str, str]) -> User:
        found = await self._discover()
        tokens = (await self._exchange(found, attempt, query.get("code", ""))).body
        if not isinstance(tokens.get("id_token"), str):
            why = tokens.get("error_description") or tokens.get("error") or "is openid among the scopes?"
            raise Refused("failed", f"The provider gave no ID token: {why}")
        claims = await self._verified(found, tokens, attempt)
        if found.get("userinfo_endpoint") and tokens.get("access_token"):
            # Some providers give groups and email only here.
            more = await self._get(found["userinfo_endpoint"], {"Authorization": f"Bearer {tokens['access_token']}"})
            if more.get("sub") != claims["sub"]:
                raise Refused("failed", "The provider's user info is about somebody else.")
            # An address must not borrow the other answer's word that it is verified.
            verified = next((each for each in (claims, more) if _verified_email(each)), {})
            claims = more | claims | {name: verified.get(name) for name in ("email", "email_verified")}
        return self._user_from(claims)

    def _user_from(self, claims: Json) -> User:
        settings, email = self.settings, _verified_email(claims)
        values = _values(claims, settings.groups_claim)
        domains = {each.lower() for each in settings.allow if each.startswith("@")}
        at_domain = email is not None and f"@{email.rpartition('@')[2]}" in domains
        if settings.allow and not at_domain and values.isdisjoint(set(settings.allow) - domains):
            raise Refused("not_allowed", f"The user {claims['sub']} matches nothing in web.oidc.allow.")
        role: Role | None = None
        if settings.owners or settings.staff:
            role = "owner" if values & set(settings.owners) else "staff" if values & set(settings.staff) else "member"
        renamed = [group for group, names in settings.groups.items() if values.intersection(names)]
        return User(
            settings.issuer,
            str(claims["sub"]),
            username=str(claims.get("preferred_username") or email or ""),
            name=str(claims.get("name") or ""),
            email=email,
            groups=[*renamed, *values.difference(settings.groups)],
            role=role,
        )

    async def _verified(self, found: Json, tokens: Json, attempt: Attempt) -> Json:
        client = self.settings.client_id
        expected: Json = {
            "iss": {"essential": True, "value": found["issuer"]},
            "aud": {"essential": True, "value": client},
        }
        sent = {"nonce": attempt.nonce, "client_id": client, "access_token": tokens.get("access_token")}
        try:
            token = jwt.decode(tokens["id_token"], await self._keys(found), ALGORITHMS)
            claims = CodeIDToken(token.claims, token.header, expected, sent)
            claims.validate(int(self.network.clock.now()), LEEWAY_SECONDS)
        except (JoseError, ValueError) as error:
            raise Refused("failed", f"The provider's ID token is not valid: {error}") from None
        return dict(claims)

    async def _exchange(self, found: Json, attempt: Attempt, code: str) -> wire.Answer:
        secret, offered = (
            self.settings.client_secret.get_secret_value(),
            found.get("token_endpoint_auth_methods_supported"),
        )
        method = "client_secret_basic" if not offered or "client_secret_basic" in offered else "client_secret_post"
        form = prepare_token_request(
            "authorization_code", "", attempt.callback, code=code, code_verifier=attempt.verifier
        )
        address, headers, form = ClientAuth(self.settings.client_id, secret, method if secret else "none").prepare(
            "POST", found["token_endpoint"], {"Content-Type": "application/x-www-form-urlencoded"}, form
        )
        return await wire.call_json(
            self.network.http, "POST", address, platform=PROVIDER, data=form.encode(), headers=headers
        )

    async def _discover(self) -> Json:
        issuer = self.settings.issuer
        found = await self._get(f"{issuer}/.well-known/openid-configuration")
        if str(found.get("issuer")).rstrip("/") != issuer or not all(isinstance(found.get(n), str) for n in ENDPOINTS):
            what = Phrase("{issuer} does not describe itself as an OpenID provider of that name.", issuer=issuer)
            raise Problem(
                what,
                next_step=Phrase("Set issuer to {issuer}.", issuer=found.get("issuer") or "what your provider shows"),
            )
        return found

    async def _keys(self, found: Json) -> KeySet:
        try:
            return KeySet.import_key_set({"keys": (await self._get(found["jwks_uri"])).get("keys", [])})
        except (JoseError, ValueError) as error:
            raise Problem("The provider's signing keys cannot be read: {reason:phrase}.", reason=error) from None

    async def _get(self, address: str, headers: Mapping[str, str] | None = None) -> Json:
        answer = await wire.call_json(self.network.http, "GET", address, platform=PROVIDER, headers=headers)
        if answer.status != 200:
            raise Problem(
                "{address} answered HTTP {status}.",
                next_step="Check the issuer's address.",
                address=address,
                status=answer.status,
            )
        return answer.body


def _verified_email(claims: Json) -> str | None:
    # Amazon Cognito sends the flag as text.
    verified = claims.get("email_verified") in (True, "true") and isinstance(claims.get("email"), str)
    return claims["email"].lower() if verified else None


def _values(claims: Json, name: str) -> set[str]:
    """A name with dots is a path, as in Keycloak's `realm_access.roles`, unless a claim has that very name."""
    found: object = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, dict) else None
    return {each for each in (found if isinstance(found, list) else [found]) if isinstance(each, str)}
