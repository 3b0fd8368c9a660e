"""Where a request comes from, as far as its headers tell."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers

from federate.server.settings import Settings, is_loopback

_FORWARDING = {"forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"}


def is_direct(settings: Settings, headers: Headers) -> bool:
    """From this machine. A site can point its own name at loopback, but its Host gives it away."""
    try:
        name = urlsplit(f"//{headers.get('host', '')}").hostname or ""
    except ValueError:
        return False
    return settings.is_private and is_loopback(name) and _FORWARDING.isdisjoint(headers.keys())


def is_from_another_site(settings: Settings, headers: Headers) -> bool:
    """A page's scripts and images send no Origin. A link that a person follows to here is harmless."""
    if "origin" in headers:
        return not _is_own(settings, headers, headers["origin"])
    return (
        headers.get("sec-fetch-site") in ("cross-site", "same-site")
        and headers.get("sec-fetch-dest") != "document"
    )


def may_use_cookie(settings: Settings, headers: Headers) -> bool:
    """SameSite lets other ports and subdomains send a cookie, so any sign of another origin voids it."""
    site = headers.get("sec-fetch-site")
    if site not in (None, "same-origin", "none"):
        return False
    page = headers.get("origin") or (None if site else headers.get("referer"))
    return page is None or _is_own(settings, headers, page)


def _is_own(settings: Settings, headers: Headers, address: str) -> bool:
    scheme, _, rest = address.partition("://")
    host = rest.partition("/")[0]
    if settings.public_url and host == (public := urlsplit(settings.public_url)).netloc:
        return scheme == public.scheme
    return host in (headers.get("host"), headers.get("x-forwarded-host"))
