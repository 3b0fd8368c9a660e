"""Settings that cannot work are refused before anything is read."""

import pytest

from federate.errors import ConfigError

WEB = "http://127.0.0.1:1/"
SQL = 'url = "sqlite:///a.db"\n'


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("", "exactly one of `path`, `url`, `endpoint` and `api`"),
        (f'path = "a.csv"\napi = "{WEB}"', "exactly one of `path`"),
        (SQL, "`table` and `query`"),
        (SQL + 'table = "t"\nquery = "SELECT 1"', "`table` and `query`"),
        (SQL + 'table = "t"\ndelimiter = ";"', "`delimiter` does not fit a source with `url`"),
        (SQL + 'table = "t"\ntimeout = 0', "timeout"),
        ('path = "a.csv"\ntable = "t"', "`table` does not fit"),
        (f'endpoint = "{WEB}"\nkey = "id"', "`key` does not fit"),
        (f'endpoint = "{WEB}"\nfrom_graph = "a> b"', "absolute IRI"),
        (f'url = "{WEB}"', "Use `api`"),
        ('url = "crm.db"', "database URL"),
        ('url = "sqlite://"\ntable = "t"', "names no file"),
        ('url = "nosuch://a:hunter2@127.0.0.1/b"\ntable = "t"', "knows no database"),
        ('url = "postgresql://a:x@hunter2@127.0.0.1/b"\ntable = "t"', "second @"),
        ('url = "postgresql://a:hunter2@127.0.0.1:port/b"\ntable = "t"', "write it as"),
        ('api = "ftp://a:hunter2@127.0.0.1/"', "starts with https"),
        ('api = "http://a:hunter2/x@127.0.0.1/"', "Percent-encode"),
        (f'api = "{WEB}"\nheaders.X-Key = "hunter2\\nx"', "one line"),
        (f'api = "{WEB}"\npaging.cursor = "next"', "go together"),
        (f'api = "{WEB}"\npaging = {{ next = "a", offset = "b" }}', "only one"),
        (f'api = "{WEB}"\npaging.page = "p"', "first page"),
    ],
)
def test_refused(federation, settings, said):
    with pytest.raises(ConfigError, match=said) as caught:
        federation(settings).build()
    assert "hunter2" not in str(caught.value)
