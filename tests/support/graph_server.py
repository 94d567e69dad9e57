"""Microsoft Graph, its sign-in and a site's own API on loopback, as Microsoft documents them.

As there, delta names no paths, and neither a folder's children nor inherited changes of permissions.
"""

import base64
import datetime
import hashlib
import ipaddress
import itertools
import json
import re
import ssl
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import jwt
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

DIRECTORY, CLIENT, SECRET = "directory-1", "client-1", "wombat~secret"
# Only ever a part of a path on this server.
SITE = "https://sharepoint.invalid/sites/legal"
PAGE = 3
SHARING = ("deltashowremovedasdeleted", "deltatraversepermissiongaps", "deltashowsharingchanges")


def _pem(key, certificate):
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return (private + certificate.public_bytes(pem)).decode()


@cache
def _certificate():
    key, name, now = rsa.generate_private_key(65537, 2048), x509.Name([]), datetime.datetime.now(datetime.UTC)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now).sign(key, hashes.SHA256())
    return made, _pem(key, made)


@cache
def _server_pem():
    key, now, day = (
        ec.generate_private_key(ec.SECP256R1()),
        datetime.datetime.now(datetime.UTC),
        datetime.timedelta(1),
    )
    name = x509.Name.from_rfc4514_string("CN=loopback")
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    return _pem(key, builder.add_extension(address, critical=False).sign(key, hashes.SHA256()))


def certificate_pem():
    return _certificate()[1]


def to_user(name, role="read", **more):
    return {"roles": [role], "grantedToV2": {"user": {"id": name}}, **more}


def to_group(name):
    return {"roles": ["write"], "grantedToV2": {"group": {"id": name}}}


def to_site_group(number):
    return {"roles": ["read"], "grantedToV2": {"siteGroup": {"id": str(number), "loginName": "Members"}}}


def to_claim(login_name):
    return {"roles": ["read"], "grantedToV2": {"siteUser": {"id": "9", "loginName": login_name}}}


def link(scope, *names):
    people = [{"user": {"id": name}} for name in names]
    return {"roles": ["read"], "link": {"scope": scope, "type": "view"}, "grantedToIdentitiesV2": people}


def _error(status, code, **headers):
    return status, {"error": {"code": code, "message": code}}, headers


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status, body, headers = self.server.answer(self.path, self.headers, dict(parse_qsl(form)))
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


class GraphServer(ThreadingHTTPServer):
    """`users`, `groups`, `owners` and `site_groups` are the directory. Items are named by their path."""

    def __init__(self, folder):
        """It speaks HTTPS, as msal demands. A client has to trust the file `authority` in `folder`."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.authority = folder / "graph.pem"
        self.authority.write_text(_server_pem())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.authority)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.users, self.groups, self.owners, self.site_groups = {}, {}, {}, {}
        self.items = {"root": {"name": "root", "parent": None, "permissions": [], "changed": 0, "shared": 0}}
        self.requests, self.tokens, self.oldest_token = [], {}, 0
        self._clock, self._faults = itertools.count(1), []
        self.before_download = lambda: None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add_user(self, name, address, **more):
        self.users[name] = {"id": name, "mail": address, "userPrincipalName": f"{name}@corp.invalid"}
        self.users[name] |= {"accountEnabled": True, "userType": "Member", **more}

    def id_of(self, path):
        key = "root"
        for name in filter(None, path.split("/")):
            living = ((k, item) for k, item in self.items.items() if "deleted" not in item)
            found = next((k for k, item in living if (item["parent"], item["name"]) == (key, name)), None)
            if not found:
                found = f"01ITEM{next(self._clock)}"
                self.items[found] = {"name": name, "parent": key, "shared": 0, "changed": next(self._clock)}
            key = found
        return key

    def _change(self, path, **values):
        self.items[self.id_of(path)].update(values, changed=next(self._clock))

    def put(self, path, body, *permissions):
        self._change(path, body=body.encode() if isinstance(body, str) else body)
        if permissions:
            self.share(path, *permissions)

    def share(self, path, *permissions):
        """The item no longer inherits."""
        self._change(path, permissions=list(permissions), shared=next(self._clock))

    def move(self, path, to):
        folder, _, name = to.rpartition("/")
        self._change(path, parent=self.id_of(folder), name=name)

    def delete(self, path):
        self._change(path, deleted=True)

    def expire_delta_links(self):
        self.oldest_token = next(self._clock)

    def fail(self, pattern, status, *, times=1, after=0, **headers):
        """Answer so to requests whose address matches, once `after` of them have passed."""
        self._faults.append([pattern, itertools.count(-after), times, _error(status, "fault", **headers)])

    def recover(self):
        self._faults.clear()

    def asked(self, pattern):
        return [path for path in self.requests if re.search(pattern, path)]

    def _line(self, key):
        while key:
            yield self.items[key]
            key = self.items[key]["parent"]

    def _is_deleted(self, key):
        return any("deleted" in item for item in self._line(key))

    def answer(self, address, headers, form):
        self.requests.append(address)
        path, query = unquote(urlsplit(address).path), dict(parse_qsl(urlsplit(address).query))
        for pattern, seen, times, reply in self._faults:
            if re.search(pattern, address) and 0 <= next(seen) < times:
                return reply
        if path == f"/{DIRECTORY}/v2.0/.well-known/openid-configuration":
            base = f"{self.url}/{DIRECTORY}/oauth2/v2.0"
            return 200, {"authorization_endpoint": f"{base}/authorize", "token_endpoint": f"{base}/token"}, {}
        if path.endswith("/openid-configuration"):
            return 400, {"error": "invalid_tenant", "error_description": "AADSTS90002: Not found."}, {}
        if path == f"/{DIRECTORY}/oauth2/v2.0/token":
            return self._token(path, form)
        if path.startswith("/download/"):
            self.before_download()
            if "Authorization" in headers:
                return _error(401, "unauthenticated")
            return 200, self.items[path.rpartition("/")[2]]["body"], {}
        proof = self.tokens.get(headers.get("Authorization", "").removeprefix("Bearer "))
        if not proof or ("/_api/" in path and proof != "certificate"):
            return _error(401, "InvalidAuthenticationToken")
        try:
            return self._resource(path, query, headers.get("Prefer", ""))
        except KeyError:
            return _error(404, "itemNotFound")

    def _token(self, path, form):
        proof = "secret" if form.get("client_secret") == SECRET else None
        if signed := form.get("client_assertion"):
            made = _certificate()[0]
            jwt.decode(signed, made.public_key(), ["PS256"], audience=self.url + path, issuer=CLIENT)
            thumbprint = base64.urlsafe_b64decode(jwt.get_unverified_header(signed)["x5t#S256"] + "=")
            proof = "certificate" if thumbprint == made.fingerprint(hashes.SHA256()) else None
        wanted = {"grant_type": "client_credentials", "client_id": CLIENT, "scope": f"{self.url}/.default"}
        if not (proof and wanted.items() <= form.items()):
            return 401, {"error": "invalid_client", "error_description": "AADSTS7000215: Invalid."}, {}
        self.tokens[token := f"token-{next(self._clock)}"] = proof
        return 200, {"token_type": "Bearer", "expires_in": 3599, "access_token": token}, {}

    def _paged(self, path, query, values):
        end = int(query.get("$skiptoken", 0)) + PAGE
        more = {"@odata.nextLink": f"{self.url}{path}?$skiptoken={end}"} if end < len(values) else {}
        return 200, {"value": values[end - PAGE : end], **more}, {}

    def _resource(self, path, query, prefer):
        drive = {"id": "b!drive", "name": "Documents", "webUrl": f"{SITE}/Shared%20Documents"}
        match path.strip("/").split("/"):
            case ["v1.0", "sites", "sharepoint.invalid:", "sites", "legal"]:
                return 200, {"id": "site,1,2", "webUrl": f"{self.url}/sites/legal"}, {}
            case ["v1.0", "sites", "site,1,2", "drive"]:
                return 200, drive, {}
            case ["v1.0", "sites", "site,1,2", "drives"]:
                return self._paged(path, query, [{"id": "b!other", "name": "Other"}, drive])
            case ["v1.0", "drives", "b!drive", "root", "delta"]:
                return self._delta(path, query, all(word in prefer for word in SHARING))
            case ["v1.0", "drives", "b!drive", "items", key, "content"] if not self._is_deleted(key):
                return 302, b"", {"Location": f"{self.url}/download/{key}"}
            case ["v1.0", "drives", "b!drive", "items", key, "permissions"] if not self._is_deleted(key):
                nearest = next(item for item in self._line(key) if "permissions" in item)
                return self._paged(path, query, nearest["permissions"])
            case ["v1.0", "users"]:
                return self._paged(path, query, list(self.users.values()))
            case ["v1.0", "users", name]:
                return 200, self.users[name.removesuffix("@corp.invalid")], {}
            case ["v1.0", "groups", name, "transitiveMembers"]:
                return self._paged(path, query, list(self._members(self.groups[name])))
            case ["v1.0", "groups", name, "owners"]:
                return self._paged(path, query, list(self._members(self.owners[name])))
            case ["sites", "legal", "_api", "web", "sitegroups", call, "users"]:
                names = self.site_groups[int(call.removeprefix("getbyid(").removesuffix(")"))]
                return 200, {"value": [{"LoginName": name} for name in names]}, {}
        raise KeyError(path)

    def _members(self, names):
        for name in names:
            if name in self.groups:
                yield {"@odata.type": "#microsoft.graph.group", "id": name}
                yield from self._members(self.groups[name])
            else:
                yield {"@odata.type": "#microsoft.graph.user", **self.users[name]}

    def _delta(self, path, query, with_sharing):
        since, until, start = map(int, query.get("token", f"-1.{next(self._clock)}.0").split("."))
        until = until or next(self._clock)
        if 0 <= since < self.oldest_token:
            fresh = f"{self.url}{path}?token=-1.0.0"
            return _error(410, "resyncChangesApplyDifferences", Location=fresh)
        if since < 0:
            keys = [key for key in self.items if not self._is_deleted(key)]
        else:
            keys = [key for key, item in self.items.items() if since < item["changed"] or key == "root"]
        # Children first: no order is promised.
        entries = [self._entry(key, since, with_sharing) for key in reversed(keys)]
        end = start + PAGE
        name, token = ("next", f"{since}.{until}.{end}") if end < len(keys) else ("delta", f"{until}.0.0")
        return 200, {"value": entries[start:end], f"@odata.{name}Link": f"{self.url}{path}?token={token}"}, {}

    def _entry(self, key, since, with_sharing):
        item = self.items[key]
        if "deleted" in item:
            return {"id": key, "deleted": {"state": "deleted"}}
        entry = {"id": key, "name": item["name"], "eTag": f'"{{{key}}},{item["changed"]}"'}
        entry |= {"parentReference": {"id": item["parent"]}} if item["parent"] else {"root": {}}
        entry |= {"lastModifiedDateTime": "2025-03-14T09:00:00Z", "webUrl": f"{SITE}/{item['name']}"}
        if with_sharing and 0 <= since < item["shared"]:
            entry["@microsoft.graph.sharedChanged"] = "True"
        if "body" not in item:
            return entry | {"folder": {}}
        digest = base64.b64encode(hashlib.sha1(item["body"]).digest()).decode()
        return entry | {"size": len(item["body"]), "file": {"hashes": {"quickXorHash": digest}}}
