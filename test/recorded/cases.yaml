# How ingress-nginx v1.15.1 answers. Every `want` was recorded from it; none is written by hand.
# It ran with its default ConfigMap but for allow-snippet-annotations=true and annotations-risk-level=Critical, on
# nginx 1.22.1 (its image has 1.27.1), without its admission webhook. Clients speak HTTP/1.x.
#
# A group's host is GROUP.test, and its Services and certificates are its own.
#   alone       it changes what unknown hosts get, so no other group is applied with it
#   certs       TLS Secrets, and the names in each
#   ingresses   oldest first: host ('' for none), paths ("TYPE PATH SERVICE[:PORT]"; Impl is ImplementationSpecific),
#               default (spec.defaultBackend), tls, class, name, annotations (without nginx.ingress.kubernetes.io/),
#               refused (the admission webhook would have turned it away)
#   requests    send (the request line), host, https, sni, headers, user (basic authentication), bytes (of body), chunked,
#               repeat, cookies (send back the first one that is set)
# Services echo. Special ones: tls speaks HTTPS, pair has two endpoints, empty has none, closed refuses connections, missing
# does not exist. They obey the request headers Reply-Status, Reply-Headers (parted by " | "), Reply-Delay and Reply-Drip
# (seconds before the answer, and before each of four pieces of its body). The Service errors obeys Errors-*, and the
# authoriser at <auth> obeys Auth-*. The Secrets htpasswd and htpasswd-map hold a user for each kind of hash, all with the
# password "secret". <node> is the address of the client and the backends.
#
# want, always compared (a key that is left out must not occur):
#   status, location, backend (the last to receive the request), path (as it received it), cert (default: none of ours),
#   cut (the body ended early); with repeat, only the sets statuses and backends
# want, compared where named (null means absent):
#   headers (of the response), saw (by the backend), auth (seen by the authoriser), body, tries;
#   with repeat, admitted, endpoints and cookies-set
# Repeated headers are joined by commas, and a cookie's attributes sorted. <id> is 32 hex digits or a UUID; <opaque> and <date> vary.

- group: exact
  about: Exact paths
  ingresses:
  - {paths: [Exact /foo a, Exact /bar/ b]}
  requests:
  - {send: GET /foo, want: {status: 200, backend: a, path: /foo}}
  - {send: GET /foo/, want: {status: 404}}
  - {send: GET /foobar, want: {status: 404}}
  - {send: GET /FOO, want: {status: 404}}
  - {send: 'GET /foo?x=1', want: {status: 200, backend: a, path: '/foo?x=1'}}
  - {send: GET /bar, want: {status: 301, location: 'http://exact.test/bar/'}}
  - {send: GET /bar/x, want: {status: 404}}
  - {send: GET /, want: {status: 404}}

- group: prefix
  about: Prefix goes by segments
  ingresses:
  - {paths: [Prefix /foo a, Prefix /foo/bar b, Prefix /a.b c]}
  requests:
  - {send: GET /foo, want: {status: 200, backend: a, path: /foo}}
  - {send: GET /foo/, want: {status: 200, backend: a, path: /foo/}}
  - {send: GET /foobar, want: {status: 404}}
  - {send: GET /FOO, want: {status: 404}}
  - {send: GET /foo/bar, want: {status: 200, backend: b, path: /foo/bar}}
  - {send: GET /foo/barx, want: {status: 200, backend: a, path: /foo/barx}}
  - {send: GET /foo.html, want: {status: 404}}
  - {send: GET /a.b, want: {status: 200, backend: c, path: /a.b}}

- group: impl
  about: ImplementationSpecific is the same as Prefix
  ingresses:
  - {paths: [Impl /foo a, Impl /foobar b, Impl /star/* c, Impl /re/.* d]}
  requests:
  - {send: GET /foo, want: {status: 200, backend: a, path: /foo}}
  - {send: GET /foo/x, want: {status: 200, backend: a, path: /foo/x}}
  - {send: GET /foobar/x, want: {status: 200, backend: b, path: /foobar/x}}
  - {send: GET /foobarx, want: {status: 404}}
  - {send: GET /FOO, want: {status: 404}}
  - {send: GET /star/x, want: {status: 404}}
  - {send: GET /star/*, want: {status: 200, backend: c, path: /star/*}}
  - {send: GET /re/x, want: {status: 404}}

- group: precedence
  about: Path types that overlap
  ingresses:
  - {paths: [Prefix / a, Prefix /foo b, Exact /foo c, Impl /foo/b d, Prefix /foo/bar e]}
  requests:
  - {send: GET /, want: {status: 200, backend: a, path: /}}
  - {send: GET /other, want: {status: 200, backend: a, path: /other}}
  - {send: GET /foo/, want: {status: 200, backend: b, path: /foo/}}
  - {send: GET /foo/x, want: {status: 200, backend: b, path: /foo/x}}
  - {send: GET /foo/baz, want: {status: 200, backend: b, path: /foo/baz}}
  - {send: GET /foo/barx, want: {status: 200, backend: b, path: /foo/barx}}
  - {send: GET /foo/bar/x, want: {status: 200, backend: e, path: /foo/bar/x}}

- group: same-text
  about: The same text under two path types
  ingresses:
  - {paths: [Impl /one a, Prefix /one b, Prefix /two a, Exact /two/ b, Exact / c]}
  requests:
  - {send: GET /one, want: {status: 200, backend: a, path: /one}}
  - {send: GET /one/, want: {status: 200, backend: a, path: /one/}}
  - {send: GET /onex, want: {status: 404}}
  - {send: GET /two, want: {status: 200, backend: a, path: /two}}
  - {send: GET /two/, want: {status: 200, backend: b, path: /two/}}
  - {send: GET /, want: {status: 200, backend: c, path: /}}
  - {send: GET /other, want: {status: 404}}

- group: slash
  about: A path that ends in a slash redirects the request without it
  ingresses:
  - {paths: [Prefix / a, Prefix /p/ b, Exact /e/ c, Impl /i/ d, Prefix /both/ b, Exact /both c]}
  requests:
  - {send: GET /p, want: {status: 301, location: 'http://slash.test/p/'}}
  - {send: GET /p/, want: {status: 200, backend: b, path: /p/}}
  - {send: 'GET /p?x=1&y=%2F', want: {status: 301, location: 'http://slash.test/p/?x=1&y=%2F'}}
  - {send: GET /px, want: {status: 200, backend: a, path: /px}}
  - {send: GET /e, want: {status: 301, location: 'http://slash.test/e/'}}
  - {send: GET /i, want: {status: 301, location: 'http://slash.test/i/'}}
  - {send: GET /both, want: {status: 200, backend: c, path: /both}}
  - {send: GET //p, want: {status: 301, location: 'http://slash.test/p/'}}
  - {send: POST /p, bytes: 1, want: {status: 301, location: 'http://slash.test/p/'}}
  - {send: GET /p, host: 'slash.test:8080', want: {status: 301, location: 'http://slash.test/p/'}}
  - {send: GET /p, https: true, want: {status: 301, location: 'https://slash.test/p/', cert: default}}

- group: slash-guarded
  about: The slash redirect against the HTTPS redirect and authentication
  certs: {own: [slash-guarded.test]}
  ingresses:
  - {paths: [Prefix /p/ a], tls: {secret: own}}
  - {paths: [Prefix /auth/ a], annotations: {auth-type: basic, auth-secret: htpasswd}}
  requests:
  - {send: GET /p, want: {status: 301, location: 'http://slash-guarded.test/p/'}}
  - {send: GET /p/, want: {status: 308, location: 'https://slash-guarded.test/p'}}
  - {send: GET /auth/, https: true, want: {status: 401, cert: own}}

- group: regex
  about: Regular expressions ignore case and are open at the end
  ingresses:
  - {paths: ['Impl /api/v[0-9]+ a', Impl /end$ b, Impl /(cat|dog)/x c, 'Impl /n/[a-z]{3}$ d'], annotations: {use-regex: true}}
  requests:
  - {send: GET /api/v1, want: {status: 200, backend: a, path: /api/v1}}
  - {send: GET /API/V22/x, want: {status: 200, backend: a, path: /API/V22/x}}
  - {send: GET /api/vx, want: {status: 404}}
  - {send: GET /x/api/v1, want: {status: 404}}
  - {send: GET /end, want: {status: 200, backend: b, path: /end}}
  - {send: GET /end/, want: {status: 404}}
  - {send: GET /dog/x, want: {status: 200, backend: c, path: /dog/x}}
  - {send: GET /n/abc, want: {status: 200, backend: d, path: /n/abc}}
  - {send: GET /api/v%31, want: {status: 200, backend: a, path: /api/v%31}}

- group: regex-order
  about: 'The longest path text is tried first, not the longest match'
  ingresses:
  - {paths: [Impl /foo/bar a, 'Impl /foo/[a-z0-9]+ b', Impl /.* c, Impl /t/a. d, Impl /t/.b e], annotations: {use-regex: true}}
  requests:
  - {send: GET /foo/bar, want: {status: 200, backend: b, path: /foo/bar}}
  - {send: GET /foo/, want: {status: 200, backend: c, path: /foo/}}
  - {send: GET /t/ab, want: {status: 200, backend: d, path: /t/ab}}
  - {send: GET /t/xb, want: {status: 200, backend: e, path: /t/xb}}

- group: regex-spread
  about: One regex Ingress makes every path of its host a regex
  ingresses:
  - {paths: [Exact /exact a, Prefix /prefix b, Prefix /dir/ c, Exact /a.b e]}
  - {paths: ['Impl /re/[0-9]+ d'], annotations: {use-regex: true}}
  - {host: other.regex-spread.test, paths: [Exact /exact a]}
  requests:
  - {send: GET /exact, want: {status: 200, backend: a, path: /exact}}
  - {send: GET /EXACT, want: {status: 200, backend: a, path: /EXACT}}
  - {send: GET /exact/x, want: {status: 200, backend: a, path: /exact/x}}
  - {send: GET /prefix, want: {status: 200, backend: b, path: /prefix}}
  - {send: GET /prefixed, want: {status: 200, backend: b, path: /prefixed}}
  - {send: GET /dir, want: {status: 404}}
  - {send: GET /dir/, want: {status: 200, backend: c, path: /dir/}}
  - {send: GET /aXb, want: {status: 200, backend: e, path: /aXb}}
  - {send: GET /other, want: {status: 404}}
  - {send: GET /exact, host: other.regex-spread.test, want: {status: 200, backend: a, path: /exact}}
  - {send: GET /exactly, host: other.regex-spread.test, want: {status: 404}}

- group: regex-types
  about: use-regex on Exact and Prefix paths
  ingresses:
  - {paths: ['Prefix /p/[0-9]+ a', 'Exact /e/[0-9]+ b', Prefix /plain c], annotations: {use-regex: true}, refused: true}
  requests:
  - {send: GET /p/1, want: {status: 200, backend: a, path: /p/1}}
  - {send: GET /p/1x, want: {status: 200, backend: a, path: /p/1x}}
  - {send: GET /e/1, want: {status: 200, backend: b, path: /e/1}}
  - {send: GET /e/1x, want: {status: 200, backend: b, path: /e/1x}}
  - {send: GET /plain, want: {status: 200, backend: c, path: /plain}}

- group: regex-pcre
  about: Look-ahead and back-references
  ingresses:
  - {paths: ['Impl /(?!admin)(.*) a', Impl /admin/(a|b)/\1 b], annotations: {use-regex: true}}
  requests:
  - {send: GET /x, want: {status: 200, backend: a, path: /x}}
  - {send: GET /admin, want: {status: 404}}
  - {send: GET /admin/a/b, want: {status: 404}}

- group: regex-alternation
  about: An alternation at the top level is anchored on its first branch only
  ingresses:
  - {paths: [Impl /one|/two a], annotations: {use-regex: true}}
  requests:
  - {send: GET /one, want: {status: 200, backend: a, path: /one}}
  - {send: GET /two, want: {status: 200, backend: a, path: /two}}
  - {send: GET /x/two, want: {status: 200, backend: a, path: /x/two}}

- group: rewrite-capture
  about: rewrite-target with captures
  ingresses:
  - {paths: [Impl /app(/|$)(.*) a], annotations: {rewrite-target: /$2, use-regex: true}}
  requests:
  - {send: GET /app, want: {status: 200, backend: a, path: /}}
  - {send: GET /app/, want: {status: 200, backend: a, path: /}}
  - {send: GET /APP/X, want: {status: 200, backend: a, path: /X}}
  - {send: GET /appx, want: {status: 404}}
  - {send: 'GET /app/x?q=1&r=%2F', want: {status: 200, backend: a, path: '/x?q=1&r=%2F'}}
  - {send: GET /app/a%2Fb, want: {status: 200, backend: a, path: /a/b}}
  - {send: GET /app/a%20b, want: {status: 200, backend: a, path: /a%20b}}
  - {send: GET /app/a%3Fb, want: {status: 200, backend: a, path: /a%3Fb}}
  - {send: GET /app/a+b, want: {status: 200, backend: a, path: /a+b}}
  - {send: GET /app/a%2Bb, want: {status: 200, backend: a, path: /a+b}}
  - {send: GET /app/%41, want: {status: 200, backend: a, path: /A}}
  - {send: GET /app/a%23b, want: {status: 200, backend: a, path: /a%23b}}
  - {send: GET /app//x, want: {status: 200, backend: a, path: /x}}
  - {send: GET /app/x/../y, want: {status: 200, backend: a, path: /y}}
  - {send: GET /app/a%3Bb, want: {status: 200, backend: a, path: /a;b}}
  - {send: 'GET /app/a:b@c,d=e', want: {status: 200, backend: a, path: '/a:b@c,d=e'}}

- group: rewrite-whole
  about: 'rewrite-target replaces the whole path, and makes the host a regex host'
  ingresses:
  - {paths: [Prefix /app a], annotations: {rewrite-target: /}}
  - {paths: [Exact /other b]}
  - {paths: [Prefix /fixed c], annotations: {rewrite-target: /new/place}}
  - {paths: [Prefix /nocap d], annotations: {rewrite-target: /x/$1}}
  requests:
  - {send: GET /app, want: {status: 200, backend: a, path: /}}
  - {send: GET /app/x, want: {status: 200, backend: a, path: /}}
  - {send: GET /appx, want: {status: 200, backend: a, path: /}}
  - {send: GET /APP, want: {status: 200, backend: a, path: /}}
  - {send: GET /otherwise, want: {status: 200, backend: b, path: /otherwise}}
  - {send: GET /nocap/y, want: {status: 200, backend: d, path: /x/}}

- group: rewrite-implied
  about: Captures without use-regex
  ingresses:
  - {paths: [Impl /v1/(.*)/(.*) a], annotations: {rewrite-target: /$2/$1}}
  requests:
  - {send: GET /v1/a/b, want: {status: 200, backend: a, path: /b/a}}
  - {send: GET /v1/a/b/c, want: {status: 200, backend: a, path: /c/a/b}}

- group: rewrite-same
  about: The target / on the path / does nothing
  ingresses:
  - {paths: [Prefix / a], annotations: {rewrite-target: /}}
  - {paths: [Exact /e b]}
  requests:
  - {send: GET /x/y, want: {status: 200, backend: a, path: /x/y}}
  - {send: GET /a%2Fb, want: {status: 200, backend: a, path: /a%2Fb}}
  - {send: GET /ex, want: {status: 200, backend: a, path: /ex}}

- group: rewrite-same-prefix
  about: A target equal to a path below the root still rewrites what lies beneath it
  ingresses:
  - {paths: [Prefix /app a], annotations: {rewrite-target: /app}}
  - {host: impl.rewrite-same-prefix.test, paths: [Impl /app a], annotations: {rewrite-target: /app}}
  requests:
  - {send: GET /app, want: {status: 200, backend: a, path: /app}}
  - {send: GET /app/x, want: {status: 200, backend: a, path: /app}}
  - {send: GET /app/x, host: impl.rewrite-same-prefix.test, want: {status: 200, backend: a, path: /app}}
  - {send: GET /APP, host: impl.rewrite-same-prefix.test, want: {status: 200, backend: a, path: /APP}}

- group: rewrite-query
  about: 'A target with a query or a percent sign is invalid, and is ignored'
  ingresses:
  - {paths: [Impl /q/(.*) a], annotations: {rewrite-target: '/s?term=$1', use-regex: true}}
  - {paths: [Prefix /percent a], annotations: {rewrite-target: /a%20b}}
  - {host: implied.rewrite-query.test, paths: [Impl /q/(.*) a], annotations: {rewrite-target: '/s?term=$1'}}
  requests:
  - {send: GET /q/x, want: {status: 200, backend: a, path: /q/x}}
  - {send: 'GET /q/x?page=2', want: {status: 200, backend: a, path: '/q/x?page=2'}}
  - {send: GET /q/x, host: implied.rewrite-query.test, want: {status: 404}}

- group: rewrite-variable
  about: Variables in the target
  ingresses:
  - {paths: [Prefix /uri a], annotations: {rewrite-target: /base$uri}}
  - {paths: [Prefix /host a], annotations: {rewrite-target: /$host/x}}
  - {paths: [Prefix /away a], annotations: {rewrite-target: 'https://elsewhere.test$request_uri'}}
  requests:
  - {send: 'GET /uri/x?q=1', want: {status: 200, backend: a, path: '/base/uri/x?q=1'}}
  - {send: GET /host, want: {status: 200, backend: a, path: /rewrite-variable.test/x}}
  - {send: 'GET /away/x?q=1', want: {status: 302, location: 'https://elsewhere.test/away/x?q=1?q=1'}}

- group: rewrite-odd
  about: Targets that give no absolute path
  ingresses:
  - {paths: [Impl /rel/(.*) a], annotations: {rewrite-target: $1}}
  - {paths: [Impl /dbl(.*) a], annotations: {rewrite-target: /$1}}
  requests:
  - {send: GET /rel/x, want: {status: 200, backend: a, path: x}}
  - {send: GET /rel/, want: {status: 500}}
  - {send: GET /dbl, want: {status: 200, backend: a, path: /}}

- group: rewrite-url
  about: A target that is a URL redirects
  ingresses:
  - {paths: [Impl /go/(.*) a], annotations: {rewrite-target: 'https://elsewhere.test/$1'}}
  - {paths: [Prefix /fixed a], annotations: {rewrite-target: 'http://elsewhere.test/landing'}}
  requests:
  - {send: GET /go/x, want: {status: 302, location: 'https://elsewhere.test/x'}}
  - {send: 'GET /go/x?q=1', want: {status: 302, location: 'https://elsewhere.test/x?q=1'}}
  - {send: GET /go/a%2Fb, want: {status: 302, location: 'https://elsewhere.test/a/b'}}
  - {send: 'GET /fixed/x?q=1', want: {status: 302, location: 'http://elsewhere.test/landing?q=1'}}
  - {send: POST /go/x, bytes: 1, want: {status: 302, location: 'https://elsewhere.test/x'}}

- group: forwarded-prefix
  about: x-forwarded-prefix acts only with a rewrite
  ingresses:
  - {paths: [Impl /app/(.*) a], annotations: {rewrite-target: /$1, x-forwarded-prefix: /app}}
  - {paths: [Prefix /plain a], annotations: {x-forwarded-prefix: /plain}}
  - {paths: ['Impl /(t[0-9])/(.*) a'], annotations: {rewrite-target: /$2, x-forwarded-prefix: /$1}}
  requests:
  - {send: GET /app/x, want: {status: 200, backend: a, path: /x, saw: {x-forwarded-prefix: /app, x-original-uri: null}}}
  - {send: GET /plain/x, want: {status: 200, backend: a, path: /plain/x, saw: {x-forwarded-prefix: null, x-original-uri: null}}}
  - {send: GET /app/x, headers: {X-Forwarded-Prefix: /client}, want: {status: 200, backend: a, path: /x, saw: {x-forwarded-prefix: /app}}}
  - {send: GET /plain/x, headers: {X-Forwarded-Prefix: /client}, want: {status: 200, backend: a, path: /plain/x, saw: {x-forwarded-prefix: /client}}}

- group: normalise
  about: Paths are normalised for matching and passed on raw
  ingresses:
  - {paths: [Prefix / a, Prefix /foo b, Exact /foo/bar c]}
  requests:
  - {send: GET /foo%2Fbar, want: {status: 200, backend: c, path: /foo%2Fbar}}
  - {send: GET /foo%2fx, want: {status: 200, backend: b, path: /foo%2fx}}
  - {send: GET //foo, want: {status: 200, backend: b, path: //foo}}
  - {send: GET /foo//bar, want: {status: 200, backend: c, path: /foo//bar}}
  - {send: GET /x/../foo/bar, want: {status: 200, backend: c, path: /x/../foo/bar}}
  - {send: GET /foo/.., want: {status: 200, backend: a, path: /foo/..}}
  - {send: GET /foo/../x, want: {status: 200, backend: a, path: /foo/../x}}
  - {send: GET /x/%2e%2e/foo/bar, want: {status: 200, backend: c, path: /x/%2e%2e/foo/bar}}
  - {send: GET /../foo, want: {status: 400}}
  - {send: GET /%66oo, want: {status: 200, backend: b, path: /%66oo}}
  - {send: GET /foo%252Fbar, want: {status: 200, backend: a, path: /foo%252Fbar}}
  - {send: GET /foo/bar;v=1, want: {status: 200, backend: b, path: /foo/bar;v=1}}
  - {send: GET /foo/x;v=1, want: {status: 200, backend: b, path: /foo/x;v=1}}
  - {send: GET /x/..;/foo, want: {status: 200, backend: a, path: /x/..;/foo}}
  - {send: GET /foo%5Cbar, want: {status: 200, backend: a, path: /foo%5Cbar}}
  - {send: GET /foo%20bar, want: {status: 200, backend: a, path: /foo%20bar}}
  - {send: GET /foo/%zz, want: {status: 400}}
  - {send: GET /foo/%00, want: {status: 400}}
  - {send: GET /foo/bar#frag, want: {status: 200, backend: c, path: /foo/bar#frag}}
  - {send: 'GET /foo/bar?', want: {status: 200, backend: c, path: '/foo/bar?'}}
  - {send: GET /foo/caf%C3%A9, want: {status: 200, backend: b, path: /foo/caf%C3%A9}}
  - {send: 'GET /foo/[x]|{y}', want: {status: 200, backend: b, path: '/foo/[x]|{y}'}}

- group: host
  about: Forms of the Host header
  ingresses:
  - {paths: [Prefix / a]}
  requests:
  - {send: GET /, host: host.test, want: {status: 200, backend: a, path: /, saw: {host: host.test, x-forwarded-host: host.test, x-forwarded-port: '80'}}}
  - {send: GET /, host: HOST.Test, want: {status: 200, backend: a, path: /, saw: {host: HOST.Test, x-forwarded-host: HOST.Test, x-forwarded-port: '80'}}}
  - {send: GET /, host: 'host.test:8080', want: {status: 200, backend: a, path: /, saw: {host: 'host.test:8080', x-forwarded-host: 'host.test:8080', x-forwarded-port: '80'}}}
  - {send: GET /, host: host.test., want: {status: 200, backend: a, path: /, saw: {host: host.test., x-forwarded-host: host.test., x-forwarded-port: '80'}}}
  - {send: GET /, host: sub.host.test, want: {status: 404}}
  - {send: GET /, host: null, want: {status: 400}}
  - {send: GET /, host: bad..host.test, want: {status: 400}}
  - {send: GET /, headers: {Host: host.test}, want: {status: 400}}

- group: wildcard
  about: A wildcard takes one label; a named host never falls back to it
  ingresses:
  - {host: '*.wildcard.test', paths: [Prefix / a, Prefix /w c]}
  - {host: named.wildcard.test, paths: [Prefix /only b]}
  requests:
  - {send: GET /, host: x.wildcard.test, want: {status: 200, backend: a, path: /}}
  - {send: GET /, host: 'X-1.WILDCARD.test:80', want: {status: 200, backend: a, path: /}}
  - {send: GET /, host: x.y.wildcard.test, want: {status: 404}}
  - {send: GET /, host: wildcard.test, want: {status: 404}}
  - {send: GET /only, host: named.wildcard.test, want: {status: 200, backend: b, path: /only}}
  - {send: GET /, host: named.wildcard.test, want: {status: 404}}

- group: unknown-host
  about: Hosts that no Ingress names
  ingresses:
  - {paths: [Prefix / a]}
  requests:
  - {send: GET /, host: unknown.test, want: {status: 404}}
  - {send: GET /healthz, host: unknown.test, want: {status: 200}}
  - {send: GET /, host: unknown.test, https: true, want: {status: 404, cert: default, headers: {strict-transport-security: max-age=31536000; includeSubDomains}}}
  - {send: GET /healthz, want: {status: 200, backend: a, path: /healthz}}

- group: no-host
  about: A rule with no host serves unknown hosts only
  alone: true
  ingresses:
  - {host: '', paths: [Prefix /any a]}
  - {paths: [Prefix /own b]}
  requests:
  - {send: GET /any, host: unknown.test, want: {status: 200, backend: a, path: /any}}
  - {send: GET /other, host: unknown.test, want: {status: 404}}
  - {send: GET /any, host: unknown.test, https: true, want: {status: 200, backend: a, path: /any, cert: default}}
  - {send: GET /any, want: {status: 404}}
  - {send: GET /own, want: {status: 200, backend: b, path: /own}}

- group: catch-all
  about: spec.defaultBackend with no rules
  alone: true
  ingresses:
  - {name: z-older, default: a}
  - {paths: [Prefix /own b]}
  - {name: a-newer, default: c}
  - {host: empty.catch-all.test, paths: [Prefix / empty]}
  requests:
  - {send: GET /x, host: unknown.test, want: {status: 200, backend: a, path: /x}}
  - {send: GET /healthz, host: unknown.test, want: {status: 200}}
  - {send: GET /own, want: {status: 200, backend: b, path: /own}}
  - {send: GET /other, want: {status: 404}}
  - {send: GET /, host: empty.catch-all.test, want: {status: 503}}

- group: default-with-rules
  about: spec.defaultBackend beside rules
  alone: true
  ingresses:
  - {paths: [Prefix /own a], default: b, annotations: {upstream-vhost: inner.test}}
  - {host: bare.default-with-rules.test, default: c}
  - {host: down.default-with-rules.test, paths: [Prefix /gone empty, Prefix /lost missing], default: d}
  requests:
  - {send: GET /own, want: {status: 200, backend: a, path: /own, saw: {host: inner.test}}}
  - {send: GET /other, want: {status: 200, backend: b, path: /other, saw: {host: inner.test}}}
  - {send: GET /, host: unknown.test, want: {status: 404}}
  - {send: GET /gone, host: down.default-with-rules.test, want: {status: 503}}
  - {send: GET /lost, host: down.default-with-rules.test, want: {status: 503}}

- group: other-class
  about: An Ingress of another class is left alone
  ingresses:
  - {paths: [Prefix / a], class: some-other-class}
  requests:
  - {send: GET /, want: {status: 404}}

- group: alias
  about: server-alias
  certs: {own: [alias.test]}
  ingresses:
  - {paths: [Prefix / a], tls: {secret: own}, annotations: {server-alias: 'one.alias.test,two.alias.test,taken.alias.test,*.wild.alias.test', ssl-redirect: false}}
  - {paths: [Prefix /b b], annotations: {ssl-redirect: false}}
  - {host: taken.alias.test, paths: [Prefix / c]}
  requests:
  - {send: GET /, host: one.alias.test, want: {status: 200, backend: a, path: /, saw: {host: one.alias.test}}}
  - {send: GET /b, host: two.alias.test, want: {status: 200, backend: b, path: /b}}
  - {send: GET /, host: x.wild.alias.test, want: {status: 200, backend: a, path: /}}
  - {send: GET /, host: x.y.wild.alias.test, want: {status: 200, backend: a, path: /}}
  - {send: GET /, host: one.alias.test, https: true, want: {status: 200, backend: a, path: /, cert: default}}

- group: conflict
  about: 'Two Ingresses claim one path: the older wins'
  ingresses:
  - {name: m-oldest, paths: [Prefix /x a]}
  - {name: z-newer, paths: [Prefix /x b, Prefix /y b], annotations: {upstream-vhost: newer.test}, refused: true}
  - {name: a-newest, paths: [Prefix /x c, Prefix /y c, Exact /y/e c], refused: true}
  requests:
  - {send: GET /x, want: {status: 200, backend: a, path: /x, saw: {host: conflict.test}}}
  - {send: GET /x/1, want: {status: 200, backend: a, path: /x/1, saw: {host: conflict.test}}}
  - {send: GET /y/e, want: {status: 200, backend: c, path: /y/e, saw: {host: conflict.test}}}

- group: conflict-within
  about: One Ingress lists a path twice
  ingresses:
  - {paths: [Prefix /x a, Prefix /x b]}
  requests:
  - {send: GET /x, want: {status: 200, backend: a, path: /x}}

- group: ssl-redirect
  about: A host with a certificate redirects to HTTPS
  certs: {own: [ssl-redirect.test]}
  ingresses:
  - {paths: [Prefix / a], tls: {secret: own}}
  requests:
  - {send: GET /, want: {status: 308, location: 'https://ssl-redirect.test', headers: {strict-transport-security: null}}}
  - {send: GET /x, want: {status: 308, location: 'https://ssl-redirect.test/x'}}
  - {send: 'GET /x/?q=1', want: {status: 308, location: 'https://ssl-redirect.test/x/?q=1'}}
  - {send: 'GET /x?q=/', want: {status: 308, location: 'https://ssl-redirect.test/x?q='}}
  - {send: GET /a%2Fb//c, want: {status: 308, location: 'https://ssl-redirect.test/a%2Fb//c'}}
  - {send: GET /x, host: 'SSL-redirect.test:8080', want: {status: 308, location: 'https://SSL-redirect.test/x'}}
  - {send: GET /x, headers: {X-Forwarded-Proto: https}, want: {status: 308, location: 'https://ssl-redirect.test/x'}}
  - {send: GET /x, https: true, want: {status: 200, backend: a, path: /x, cert: own, headers: {strict-transport-security: max-age=31536000; includeSubDomains}, saw: {x-forwarded-proto: https, x-forwarded-scheme: https, x-scheme: https, x-forwarded-port: '443'}}}

- group: ssl-options
  about: The redirect is set for each Ingress; a certificate serves the whole host
  certs: {own: [ssl-options.test]}
  ingresses:
  - {paths: [Prefix /on a], tls: {secret: own}}
  - {paths: [Prefix /off a], annotations: {ssl-redirect: false}}
  - {paths: [Prefix /sibling b]}
  - {paths: [Prefix /keep a], annotations: {preserve-trailing-slash: true}}
  - {paths: [Prefix /forced a], annotations: {ssl-redirect: false, force-ssl-redirect: true}}
  - {paths: [Prefix /port a], annotations: {use-port-in-redirects: true}}
  requests:
  - {send: GET /on, want: {status: 308, location: 'https://ssl-options.test/on'}}
  - {send: GET /off, want: {status: 200, backend: a, path: /off}}
  - {send: GET /keep/, want: {status: 308, location: 'https://ssl-options.test/keep/'}}
  - {send: GET /forced, want: {status: 308, location: 'https://ssl-options.test/forced'}}
  - {send: GET /port/x, want: {status: 308, location: 'https://ssl-options.test:443/port/x'}}
  - {send: GET /sibling, https: true, want: {status: 200, backend: b, path: /sibling, cert: own}}
  - {send: GET /unmatched, https: true, want: {status: 404, cert: own, headers: {strict-transport-security: max-age=31536000; includeSubDomains}}}

- group: force-ssl
  about: The redirect on a host with no certificate
  ingresses:
  - {paths: [Prefix /forced a], annotations: {force-ssl-redirect: true}}
  - {paths: [Prefix /asked a], annotations: {ssl-redirect: true}}
  requests:
  - {send: GET /forced/, want: {status: 308, location: 'https://force-ssl.test/forced'}}
  - {send: GET /asked, want: {status: 200, backend: a, path: /asked}}
  - {send: GET /forced, headers: {X-Forwarded-Proto: https}, want: {status: 308, location: 'https://force-ssl.test/forced'}}
  - {send: GET /forced, https: true, want: {status: 200, backend: a, path: /forced, cert: default, headers: {strict-transport-security: max-age=31536000; includeSubDomains}}}

- group: hsts
  about: HSTS is on every HTTPS answer of a path
  ingresses:
  - {paths: [Prefix / a, Prefix /empty empty]}
  requests:
  - {send: GET /, want: {status: 200, backend: a, path: /, headers: {strict-transport-security: null}}}
  - {send: GET /, https: true, want: {status: 200, backend: a, path: /, cert: default, headers: {strict-transport-security: max-age=31536000; includeSubDomains}}}
  - {send: GET /, headers: {Reply-Headers: 'Strict-Transport-Security: max-age=5'}, want: {status: 200, backend: a, path: /, headers: {strict-transport-security: max-age=5}}}
  - {send: GET /, https: true, headers: {Reply-Status: 500}, want: {status: 500, backend: a, path: /, cert: default, headers: {strict-transport-security: max-age=31536000; includeSubDomains}}}
  - {send: GET /empty, https: true, want: {status: 503, cert: default, headers: {strict-transport-security: max-age=31536000; includeSubDomains}}}

- group: certs
  about: 'Which certificate is served, and whether HTTP then redirects'
  certs: {unrelated: [unrelated.test], san: [san.certs.test, else.certs.test], wild: ['*.wild.certs.test']}
  ingresses:
  - {host: missing.certs.test, paths: [Prefix / a], tls: {secret: absent}}
  - {host: unnamed.certs.test, paths: [Prefix / a], tls: {}}
  - {host: wrong.certs.test, paths: [Prefix / a], tls: {secret: unrelated}}
  - {host: san.certs.test, paths: [Prefix / a], tls: {secret: san, hosts: [else.certs.test]}}
  - {host: notsan.certs.test, paths: [Prefix / a], tls: {secret: san, hosts: [else.certs.test]}}
  - {host: '*.wild.certs.test', paths: [Prefix / a], tls: {secret: wild}}
  - {host: plain.wild.certs.test, paths: [Prefix / b]}
  requests:
  - {send: GET /, host: missing.certs.test, https: true, want: {status: 200, backend: a, path: /, cert: default}}
  - {send: GET /, host: missing.certs.test, want: {status: 308, location: 'https://missing.certs.test'}}
  - {send: GET /, host: unnamed.certs.test, want: {status: 308, location: 'https://unnamed.certs.test'}}
  - {send: GET /, host: wrong.certs.test, https: true, want: {status: 200, backend: a, path: /, cert: default}}
  - {send: GET /, host: wrong.certs.test, want: {status: 308, location: 'https://wrong.certs.test'}}
  - {send: GET /, host: san.certs.test, want: {status: 308, location: 'https://san.certs.test'}}
  - {send: GET /, host: notsan.certs.test, https: true, want: {status: 200, backend: a, path: /, cert: default}}
  - {send: GET /, host: notsan.certs.test, want: {status: 308, location: 'https://notsan.certs.test'}}
  - {send: GET /, host: x.wild.certs.test, want: {status: 308, location: 'https://x.wild.certs.test'}}
  - {send: GET /, host: plain.wild.certs.test, https: true, want: {status: 200, backend: b, path: /, cert: wild}}
  - {send: GET /, host: plain.wild.certs.test, want: {status: 308, location: 'https://plain.wild.certs.test'}}
  - {send: GET /, host: plain.wild.certs.test, sni: san.certs.test, https: true, want: {status: 200, backend: b, path: /, cert: san}}
  - {send: GET /, host: else.certs.test, https: true, want: {status: 404, cert: default}}

- group: two-certs
  about: Two Ingresses give one host a certificate
  certs: {older: [two-certs.test], newer: [two-certs.test]}
  ingresses:
  - {paths: [Prefix /a a], tls: {secret: older}}
  - {paths: [Prefix /b b], tls: {secret: newer}}
  requests:
  - {send: GET /b, https: true, want: {status: 200, backend: b, path: /b, cert: older}}

- group: acme
  about: 'The ACME exemption goes by the Ingress path, not by the request'
  certs: {own: [acme.test]}
  ingresses:
  - {paths: [Prefix / a, Impl /.well-known/acme-challenge/token b], tls: {secret: own}, annotations: {auth-type: basic, auth-secret: htpasswd, force-ssl-redirect: true}}
  - {paths: [Impl /.well-known/acme-challenge/external b], annotations: {auth-url: 'http://<auth>/check'}}
  - {paths: [Impl /.well-known/acme-challenge/listed b], annotations: {whitelist-source-range: 192.0.2.0/24}}
  requests:
  - {send: GET /.well-known/acme-challenge/token, want: {status: 200, backend: b, path: /.well-known/acme-challenge/token}}
  - {send: GET /.well-known/acme-challenge/other, want: {status: 308, location: 'https://acme.test/.well-known/acme-challenge/other'}}
  - {send: GET /.well-known/acme-challenge/other, https: true, want: {status: 401, cert: own}}
  - {send: GET /.well-known/acme-challenge/token, https: true, want: {status: 200, backend: b, path: /.well-known/acme-challenge/token, cert: own}}
  - {send: GET /.well-known/acme-challenge/external, headers: {Auth-Status: 401}, want: {status: 200, backend: b, path: /.well-known/acme-challenge/external, auth: {':path': null}}}

- group: forwarded
  about: Headers that the backend is sent
  ingresses:
  - {paths: [Prefix / a]}
  requests:
  - {send: GET /, want: {status: 200, backend: a, path: /, saw: {host: forwarded.test, x-real-ip: <node>, x-forwarded-for: <node>, x-forwarded-host: forwarded.test, x-forwarded-port: '80', x-forwarded-proto: http, x-forwarded-scheme: http, x-scheme: http, x-request-id: <id>, x-original-forwarded-for: null, x-original-forwarded-host: null, forwarded: null, proxy: null, x-original-uri: null, via: null}}}
  - {send: GET /, headers: {X-Forwarded-For: '192.0.2.1, 192.0.2.2', X-Real-IP: 192.0.2.3, X-Forwarded-Host: client.test, X-Forwarded-Port: 1234, X-Forwarded-Proto: https, X-Forwarded-Scheme: https, X-Scheme: https, X-Request-ID: mine, Forwarded: for=192.0.2.4, Proxy: 'http://proxy.test'}, want: {status: 200, backend: a, path: /, saw: {host: forwarded.test, x-real-ip: <node>, x-forwarded-for: <node>, x-forwarded-host: forwarded.test, x-forwarded-port: '80', x-forwarded-proto: http, x-forwarded-scheme: http, x-scheme: http, x-request-id: mine, x-original-forwarded-for: '192.0.2.1, 192.0.2.2', x-original-forwarded-host: client.test, forwarded: for=192.0.2.4, proxy: null}}}
  - {send: GET /, https: true, want: {status: 200, backend: a, path: /, cert: default, saw: {x-forwarded-port: '443', x-forwarded-proto: https}}}

- group: request-headers
  about: Odd request headers
  ingresses:
  - {paths: [Prefix / a]}
  requests:
  - {send: GET /, headers: {X_Under: '1', X-Dash: '2'}, want: {status: 200, backend: a, path: /, saw: {x_under: null, x-under: null, x-dash: '2'}}}
  - {send: GET /, headers: {X.Dot: '1'}, want: {status: 200, backend: a, path: /, saw: {x.dot: null}}}
  - {send: GET /, headers: {X-Empty: ''}, want: {status: 200, backend: a, path: /, saw: {x-empty: ''}}}
  - {send: GET /, headers: {Connection: 'keep-alive, X-Hop', X-Hop: '1', Keep-Alive: timeout=5, TE: trailers}, want: {status: 200, backend: a, path: /, saw: {connection: null, x-hop: '1', keep-alive: null, te: null}}}
  - {send: GET /, headers: {Authorization: Bearer t, Proxy-Authorization: Basic eDp5, Accept-Encoding: gzip}, want: {status: 200, backend: a, path: /, headers: {content-encoding: null}, saw: {authorization: Bearer t, proxy-authorization: Basic eDp5, accept-encoding: gzip}}}

- group: response-headers
  about: What becomes of the headers of the backend
  ingresses:
  - {paths: [Prefix / a]}
  requests:
  - {send: GET /, want: {status: 200, backend: a, path: /, headers: {server: null, x-request-id: null, content-type: null}}}
  - {send: GET /, headers: {Reply-Headers: 'Server: app | X-Powered-By: app | X_Under: 1 | X-Accel-Expires: 5 | X-Pad: 1'}, want: {status: 200, backend: a, path: /, headers: {server: null, x-powered-by: app, x_under: '1', x-accel-expires: null, x-pad: null}}}
  - {send: GET /, headers: {Reply-Status: 302, Reply-Headers: 'Location: http://inner.test/x'}, want: {status: 302, location: 'http://inner.test/x', backend: a, path: /}}

- group: methods
  about: Methods and versions
  ingresses:
  - {paths: [Prefix / a]}
  requests:
  - {send: HEAD /x, want: {status: 200, backend: a, path: /x, saw: {':method': HEAD}}}
  - {send: DELETE /x, want: {status: 200, backend: a, path: /x, saw: {':method': DELETE}}}
  - {send: PROPFIND /x, want: {status: 200, backend: a, path: /x, saw: {':method': PROPFIND}}}
  - {send: TRACE /x, want: {status: 405, saw: {':method': null}}}
  - {send: POST /x, want: {status: 200, backend: a, path: /x, saw: {':method': POST, ':bytes': 0}}}
  - {send: GET /x HTTP/1.0, want: {status: 200, backend: a, path: /x, saw: {':version': HTTP/1.1, host: methods.test}}}
  - {send: GET /x HTTP/1.0, host: null, want: {status: 404}}
  - {send: OPTIONS *, want: {status: 400}}

- group: upgrade
  about: Any Upgrade is passed on
  ingresses:
  - {paths: [Prefix / a]}
  requests:
  - {send: GET /, headers: {Connection: Upgrade, Upgrade: websocket, Reply-Status: 101, Reply-Headers: 'Upgrade: websocket | Connection: Upgrade'}, want: {status: 101, backend: a, path: /, headers: {upgrade: websocket}, saw: {upgrade: websocket, connection: upgrade}}}
  - {send: GET /, headers: {Connection: Upgrade, Upgrade: SPDY/3.1, Reply-Status: 101, Reply-Headers: 'Upgrade: SPDY/3.1 | Connection: Upgrade'}, want: {status: 101, backend: a, path: /, headers: {upgrade: SPDY/3.1}, saw: {upgrade: SPDY/3.1, connection: upgrade}}}
  - {send: GET /, headers: {Connection: Upgrade, Upgrade: h2c}, want: {status: 200, backend: a, path: /, saw: {upgrade: h2c, connection: upgrade}}}
  - {send: GET /, headers: {Upgrade: websocket}, want: {status: 200, backend: a, path: /, saw: {upgrade: websocket, connection: upgrade}}}

- group: body-size
  about: proxy-body-size
  ingresses:
  - {paths: [Prefix /default a]}
  - {paths: [Prefix /small a], annotations: {proxy-body-size: 1k}}
  - {paths: [Prefix /none a], annotations: {proxy-body-size: '0'}}
  - {paths: [Prefix /upper a], annotations: {proxy-body-size: 2M}}
  - {paths: [Prefix /bare a], annotations: {proxy-body-size: '100'}}
  requests:
  - {send: POST /default, bytes: 1048576, want: {status: 200, backend: a, path: /default, saw: {':bytes': 1048576}}}
  - {send: POST /default, bytes: 1048577, want: {status: 413, saw: {':bytes': null}}}
  - {send: POST /small, bytes: 1025, want: {status: 413, saw: {':bytes': null}}}
  - {send: POST /small, bytes: 1025, chunked: true, want: {status: 413, saw: {':bytes': null}}}
  - {send: POST /none, bytes: 3145728, want: {status: 200, backend: a, path: /none, saw: {':bytes': 3145728}}}
  - {send: POST /upper, bytes: 2097153, want: {status: 413, saw: {':bytes': null}}}
  - {send: POST /bare, bytes: 101, want: {status: 413, saw: {':bytes': null}}}
  - {send: POST /unmatched, bytes: 1048577, want: {status: 413, saw: {':bytes': null}}}

- group: request-buffering
  about: A chunked body is given a length
  ingresses:
  - {paths: [Prefix /on a]}
  - {paths: [Prefix /off a], annotations: {proxy-request-buffering: 'off'}}
  - {paths: [Prefix /old a], annotations: {proxy-http-version: '1.0'}}
  requests:
  - {send: POST /on, bytes: 10, chunked: true, want: {status: 200, backend: a, path: /on, saw: {':bytes': 10, content-length: '10', transfer-encoding: null}}}
  - {send: POST /off, bytes: 100000, chunked: true, want: {status: 200, backend: a, path: /off, saw: {':bytes': 100000}}}

- group: timeout
  about: proxy-read-timeout is between reads; idempotent requests are tried again
  ingresses:
  - {paths: [Prefix /one slow], annotations: {proxy-read-timeout: '1'}}
  - {paths: [Prefix /two slow], annotations: {proxy-read-timeout: '2'}}
  - {paths: [Prefix /once slow], annotations: {proxy-read-timeout: '1', proxy-next-upstream: 'off'}}
  - {paths: [Prefix /unit slow], annotations: {proxy-read-timeout: 1s}}
  requests:
  - {send: GET /one, headers: {Reply-Delay: 3}, want: {status: 504, backend: slow, path: /one, tries: 3}}
  - {send: POST /one, bytes: 1, headers: {Reply-Delay: 3}, want: {status: 504, backend: slow, path: /one, tries: 1}}
  - {send: GET /two, headers: {Reply-Drip: 0.7}, want: {status: 200, backend: slow, path: /two}}
  - {send: GET /one, headers: {Reply-Drip: 3}, want: {status: 200, backend: slow, path: /one, cut: true}}
  - {send: GET /unit, headers: {Reply-Delay: 2}, want: {status: 200, backend: slow, path: /unit}}

- group: retry
  about: Statuses are not tried again unless asked
  ingresses:
  - {paths: [Prefix /default pair]}
  - {paths: [Prefix /asked pair], annotations: {proxy-next-upstream: error http_503, proxy-next-upstream-tries: '2'}}
  requests:
  - {send: GET /default, headers: {Reply-Status: 503}, want: {status: 503, backend: pair, path: /default, tries: 1}}
  - {send: GET /asked, headers: {Reply-Status: 503}, want: {status: 503, backend: pair, path: /asked, tries: 2}}

- group: backend-https
  about: backend-protocol HTTPS neither verifies nor sends SNI
  ingresses:
  - {paths: [Prefix /https tls], annotations: {backend-protocol: HTTPS}}
  - {paths: [Prefix /lower tls], annotations: {backend-protocol: https}}
  - {paths: [Prefix /vhost tls], annotations: {backend-protocol: HTTPS, upstream-vhost: inner.test}}
  - {paths: [Prefix /verify tls], annotations: {backend-protocol: HTTPS, proxy-ssl-verify: 'on'}}
  - {paths: [Prefix /plain a], annotations: {backend-protocol: HTTPS}}
  requests:
  - {send: GET /https, want: {status: 200, backend: tls, path: /https, saw: {':sni': null, host: backend-https.test, x-forwarded-proto: http}}}
  - {send: GET /lower, want: {status: 200, backend: tls, path: /lower, saw: {':sni': null, host: backend-https.test, x-forwarded-proto: http}}}
  - {send: GET /verify, want: {status: 200, backend: tls, path: /verify, saw: {':sni': null, host: backend-https.test, x-forwarded-proto: http}}}
  - {send: GET /plain, want: {status: 502}}

- group: vhost
  about: upstream-vhost
  ingresses:
  - {paths: [Prefix /x a], annotations: {upstream-vhost: inner.test}}
  - {paths: [Prefix /port a], annotations: {upstream-vhost: 'inner.test:8080'}}
  requests:
  - {send: GET /x, want: {status: 200, backend: a, path: /x, saw: {host: inner.test, x-forwarded-host: vhost.test}}}
  - {send: GET /port, want: {status: 200, backend: a, path: /port, saw: {host: 'inner.test:8080', x-forwarded-host: vhost.test}}}

- group: services
  about: 'Services that cannot answer, and ports'
  ingresses:
  - {paths: [Prefix /empty empty, Prefix /missing missing, Prefix /closed closed, 'Prefix /named a:web', 'Prefix /wrong-port a:81', 'Prefix /wrong-name a:nope', Prefix / b]}
  requests:
  - {send: GET /empty, want: {status: 503}}
  - {send: GET /missing, want: {status: 503}}
  - {send: GET /named, want: {status: 200, backend: a, path: /named}}
  - {send: GET /wrong-port, want: {status: 503}}
  - {send: GET /wrong-name, want: {status: 503}}

- group: fallback
  about: The default-backend annotation serves when there are no endpoints
  ingresses:
  - {paths: [Prefix /empty empty, Prefix /missing missing, Prefix /closed closed, Prefix /up a], annotations: {default-backend: errors}}
  requests:
  - {send: 'GET /empty/x?q=1', headers: {Accept: text/html}, want: {status: 200, backend: errors, path: '/empty/x?q=1', saw: {x-code: '503', x-format: text/html, x-original-uri: null, x-namespace: <namespace>, x-ingress-name: fallback-0, x-service-name: fallback-empty, x-service-port: '80', host: fallback.test}}}
  - {send: GET /missing, want: {status: 200, backend: errors, path: /missing}}
  - {send: GET /up, want: {status: 200, backend: a, path: /up}}
  - {send: GET /unmatched, want: {status: 404}}

- group: custom-errors
  about: custom-http-errors
  ingresses:
  - {paths: [Prefix /app a, Prefix /closed closed, Prefix /empty empty], annotations: {custom-http-errors: '404,502,503,413', default-backend: errors, proxy-body-size: 1k}}
  - {paths: [Prefix /builtin a], annotations: {custom-http-errors: '503'}}
  - {paths: [Prefix /listed a], annotations: {custom-http-errors: '403', default-backend: errors, whitelist-source-range: 192.0.2.0/24}}
  requests:
  - {send: 'GET /app/x?q=1', headers: {Reply-Status: 404, Errors-Status: 404, Accept: application/json}, want: {status: 404, backend: errors, path: '/?q=1', saw: {x-code: '404', x-format: application/json, x-original-uri: '/app/x?q=1', x-namespace: <namespace>, x-ingress-name: custom-errors-0, x-service-name: custom-errors-a, x-service-port: '80', host: custom-errors.test}}}
  - {send: GET /app, headers: {Reply-Status: 404}, want: {status: 200, backend: errors, path: /}}
  - {send: POST /app, bytes: 5, headers: {Reply-Status: 503, Errors-Status: 503}, want: {status: 503, backend: errors, path: /, saw: {':method': POST, ':bytes': 5, x-code: '503'}}}
  - {send: GET /closed, headers: {Errors-Status: 502}, want: {status: 502, backend: errors, path: /, saw: {x-code: '502'}}}
  - {send: GET /empty, want: {status: 200, backend: errors, path: /empty, saw: {x-code: '503'}}}
  - {send: GET /listed, headers: {Errors-Status: 403}, want: {status: 403, backend: errors, path: /, saw: {x-code: '403'}}}
  - {send: GET /unmatched, want: {status: 404}}

- group: basic
  about: Basic authentication with an htpasswd file
  ingresses:
  - {paths: [Prefix / a], annotations: {auth-type: basic, auth-secret: htpasswd, auth-realm: Members only}}
  requests:
  - {send: GET /, want: {status: 401, headers: {www-authenticate: Basic realm="Members only"}}}
  - {send: GET /, user: 'apr1:secret', want: {status: 200, backend: a, path: /, saw: {authorization: null}}}
  - {send: GET /, user: 'sha:secret', want: {status: 200, backend: a, path: /}}
  - {send: GET /, user: 'md5:secret', want: {status: 200, backend: a, path: /}}
  - {send: GET /, user: 'sha512:secret', want: {status: 200, backend: a, path: /}}
  - {send: GET /, user: 'nobody:secret', want: {status: 401}}
  - {send: GET /, user: 'APR1:secret', want: {status: 401}}
  - {send: GET /, user: 'apr1:wrong', want: {status: 401}}
  - {send: GET /, user: 'sha:wrong', want: {status: 401}}
  - {send: GET /, headers: {Authorization: Bearer t}, want: {status: 401, headers: {www-authenticate: Basic realm="Members only"}}}
  - {send: GET /, headers: {Authorization: Basic !!!}, want: {status: 401}}

- group: basic-secrets
  about: Forms of the Secret
  ingresses:
  - {paths: [Prefix /map a], annotations: {auth-type: basic, auth-secret: htpasswd-map, auth-secret-type: auth-map}}
  - {paths: [Prefix /qualified a], annotations: {auth-type: basic, auth-secret: <namespace>/htpasswd}}
  - {paths: [Prefix /absent a], annotations: {auth-type: basic, auth-secret: absent}}
  - {paths: [Prefix /no-key a], annotations: {auth-type: basic, auth-secret: htpasswd-map}}
  - {paths: [Prefix /no-secret a], annotations: {auth-type: basic}}
  - {paths: [Prefix /no-type a], annotations: {auth-secret: htpasswd}}
  requests:
  - {send: GET /map, want: {status: 401, headers: {www-authenticate: Basic realm=""}}}
  - {send: GET /map, user: 'apr1:secret', want: {status: 200, backend: a, path: /map}}
  - {send: GET /map, user: 'apr1:wrong', want: {status: 401}}
  - {send: GET /qualified, user: 'apr1:secret', want: {status: 200, backend: a, path: /qualified}}
  - {send: GET /absent, user: 'apr1:secret', want: {status: 503}}
  - {send: GET /no-secret, want: {status: 503}}
  - {send: GET /no-type, want: {status: 200, backend: a, path: /no-type}}

- group: auth-url
  about: 'What the authoriser receives, and what its answers mean'
  ingresses:
  - {paths: [Prefix / a], annotations: {auth-url: 'http://<auth>/check'}}
  requests:
  - {send: 'GET /x/a%2Fb?q=1', headers: {Authorization: Bearer t, Cookie: s=1}, want: {status: 200, backend: a, path: '/x/a%2Fb?q=1', saw: {authorization: Bearer t, cookie: s=1}, auth: {':method': GET, ':path': /check, ':bytes': 0, host: <node>, x-original-url: 'http://auth-url.test/x/a%2Fb?q=1', x-original-method: GET, x-original-uri: null, x-auth-request-redirect: '/x/a%2Fb?q=1', x-sent-from: nginx-ingress-controller, x-real-ip: <node>, x-forwarded-for: <node>, x-forwarded-host: null, x-forwarded-proto: null, x-scheme: null, x-request-id: <id>, authorization: Bearer t, cookie: s=1}}}
  - {send: POST /x, bytes: 5, headers: {Content-Type: text/plain}, want: {status: 200, backend: a, path: /x, saw: {':method': POST, ':bytes': 5}, auth: {':method': GET, ':bytes': 0, content-length: null, content-type: text/plain, x-original-method: POST}}}
  - {send: GET /, https: true, want: {status: 200, backend: a, path: /, cert: default, auth: {x-original-url: 'https://auth-url.test/'}}}
  - {send: GET /, headers: {Auth-Status: 202}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {Auth-Status: 204}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {Auth-Status: 429}, want: {status: 500}}
  - {send: GET /, headers: {Auth-Status: 500}, want: {status: 500}}
  - {send: GET /, headers: {Auth-Status: 503}, want: {status: 500}}
  - {send: GET /, headers: {Auth-Status: 403, Auth-Headers: 'X-Why: no'}, want: {status: 403, headers: {x-why: null}}}
  - {send: GET /, headers: {Auth-Status: 302, Auth-Headers: 'Location: http://login.test/'}, want: {status: 500}}
  - {send: GET /, headers: {Auth-Status: 200, Auth-Headers: 'Set-Cookie: s=2'}, want: {status: 200, backend: a, path: /, headers: {set-cookie: s=2}}}
  - {send: GET /, headers: {Auth-Status: 401, Auth-Headers: 'Set-Cookie: s=2'}, want: {status: 401, headers: {set-cookie: null}}}

- group: auth-options
  about: Options of auth-url
  ingresses:
  - {paths: [Prefix /post a], annotations: {auth-url: 'http://<auth>/check', auth-method: POST}}
  - {paths: [Prefix /vars a], annotations: {auth-url: 'http://<auth>/check?host=$host&uri=$request_uri'}}
  - {paths: [Prefix /down a], annotations: {auth-url: 'http://<node>:1/check'}}
  - {paths: [Prefix /redirect a], annotations: {auth-url: 'http://<auth>/check', auth-request-redirect: /after}}
  - {paths: [Prefix /cookie a], annotations: {auth-url: 'http://<auth>/check', auth-always-set-cookie: true}}
  - {paths: [Prefix /snippet a], annotations: {auth-url: 'http://<auth>/check', auth-snippet: "proxy_set_header X-Forwarded-Host $http_host;\nproxy_set_header X-Forwarded-Method $request_method;"}}
  requests:
  - {send: 'GET /post?q=1', want: {status: 200, backend: a, path: '/post?q=1', saw: {':method': GET}, auth: {':method': POST, x-original-method: GET, x-original-uri: '/post?q=1', x-scheme: http}}}
  - {send: 'GET /vars/x?q=1', want: {status: 200, backend: a, path: '/vars/x?q=1', auth: {':path': '/check?host=auth-options.test&uri=/vars/x?q=1'}}}
  - {send: GET /redirect, want: {status: 200, backend: a, path: /redirect, auth: {x-auth-request-redirect: /after}}}
  - {send: GET /cookie, headers: {Auth-Status: 401, Auth-Headers: 'Set-Cookie: s=2'}, want: {status: 401, headers: {set-cookie: s=2}}}
  - {send: DELETE /snippet, want: {status: 200, backend: a, path: /snippet, auth: {x-forwarded-host: auth-options.test, x-forwarded-method: DELETE}}}

- group: auth-headers
  about: auth-response-headers
  ingresses:
  - {paths: [Prefix / a], annotations: {auth-url: 'http://<auth>/check', auth-response-headers: 'X-User, X-Groups,Authorization'}}
  requests:
  - {send: GET /, headers: {Auth-Status: 200, Auth-Headers: 'X-User: ann | X-Other: 1 | Authorization: Bearer inner'}, want: {status: 200, backend: a, path: /, headers: {x-user: null}, saw: {x-user: ann, x-groups: null, x-other: null, authorization: Bearer inner}}}
  - {send: GET /, headers: {Auth-Status: 200, Auth-Headers: 'X-User: ann', X-User: client, X-Groups: client, Authorization: Bearer outer}, want: {status: 200, backend: a, path: /, saw: {x-user: ann, x-groups: null, authorization: null}}}

- group: auth-signin
  about: auth-signin
  ingresses:
  - {paths: [Prefix /plain a], annotations: {auth-url: 'http://<auth>/check', auth-signin: 'https://login.test/start'}}
  - {paths: [Prefix /query a], annotations: {auth-url: 'http://<auth>/check', auth-signin: 'https://login.test/start?app=1'}}
  - {paths: [Prefix /rd a], annotations: {auth-url: 'http://<auth>/check', auth-signin: 'https://$host/oauth2/start?rd=$escaped_request_uri'}}
  - {paths: [Prefix /full a], annotations: {auth-url: 'http://<auth>/check', auth-signin: 'https://login.test/start?rd=$scheme://$host$request_uri'}}
  - {paths: [Prefix /param a], annotations: {auth-url: 'http://<auth>/check', auth-signin: 'https://login.test/start', auth-signin-redirect-param: next}}
  requests:
  - {send: GET /plain, headers: {Auth-Status: 401}, want: {status: 302, location: 'https://login.test/start?rd=http://auth-signin.test%2Fplain'}}
  - {send: 'GET /plain/a%20b?x=1&y=2', headers: {Auth-Status: 401}, want: {status: 302, location: 'https://login.test/start?rd=http://auth-signin.test%2Fplain%2Fa%2520b%3Fx%3D1%26y%3D2'}}
  - {send: 'GET /rd/x?x=1&y=2', headers: {Auth-Status: 401}, want: {status: 302, location: 'https://auth-signin.test/oauth2/start?rd=%2Frd%2Fx%3Fx%3D1%26y%3D2'}}
  - {send: 'GET /full/x?x=1&y=2', headers: {Auth-Status: 401}, want: {status: 302, location: 'https://login.test/start?rd=http://auth-signin.test/full/x?x=1&y=2'}}
  - {send: GET /param/x, headers: {Auth-Status: 401}, want: {status: 302, location: 'https://login.test/start?next=http://auth-signin.test%2Fparam%2Fx'}}
  - {send: GET /plain, host: 'auth-signin.test:8080', headers: {Auth-Status: 401}, want: {status: 302, location: 'https://login.test/start?rd=http://auth-signin.test:8080%2Fplain'}}
  - {send: POST /plain, bytes: 1, headers: {Auth-Status: 401}, want: {status: 302, location: 'https://login.test/start?rd=http://auth-signin.test%2Fplain'}}
  - {send: GET /plain, headers: {Auth-Status: 401, Auth-Headers: 'Set-Cookie: s=2'}, want: {status: 302, location: 'https://login.test/start?rd=http://auth-signin.test%2Fplain', headers: {set-cookie: s=2}}}
  - {send: GET /plain, headers: {Auth-Status: 500}, want: {status: 500}}
  - {send: GET /plain, want: {status: 200, backend: a, path: /plain}}
  - {send: GET /plain, headers: {Reply-Status: 401}, want: {status: 401, backend: a, path: /plain}}

- group: source-range
  about: Allow and deny lists
  ingresses:
  - {paths: [Prefix /in a], annotations: {whitelist-source-range: '192.0.2.0/24, <node>/32'}}
  - {paths: [Prefix /out a], annotations: {whitelist-source-range: 192.0.2.0/24}}
  - {paths: [Prefix /bare a], annotations: {whitelist-source-range: <node>}}
  - {paths: [Prefix /new-name a], annotations: {allowlist-source-range: 192.0.2.0/24}}
  - {paths: [Prefix /denied a], annotations: {denylist-source-range: <node>/32}}
  - {paths: [Prefix /not-denied a], annotations: {denylist-source-range: 192.0.2.0/24}}
  - {paths: [Prefix /both a], annotations: {whitelist-source-range: <node>/32, denylist-source-range: <node>/32}}
  - {paths: [Prefix /v6 a], annotations: {whitelist-source-range: '2001:db8::/32'}}
  requests:
  - {send: GET /in, want: {status: 200, backend: a, path: /in}}
  - {send: GET /out, want: {status: 403}}
  - {send: GET /new-name, want: {status: 403}}
  - {send: GET /denied, want: {status: 403}}
  - {send: GET /not-denied, want: {status: 200, backend: a, path: /not-denied}}
  - {send: GET /v6, want: {status: 403}}
  - {send: GET /unmatched, want: {status: 404}}
  - {send: GET /out, headers: {X-Forwarded-For: 192.0.2.1, X-Real-IP: 192.0.2.1}, want: {status: 403}}

- group: satisfy
  about: Several checks on one path
  ingresses:
  - {paths: [Prefix /all a], annotations: {auth-type: basic, auth-secret: htpasswd, whitelist-source-range: 192.0.2.0/24}}
  - {paths: [Prefix /any-in a], annotations: {auth-type: basic, auth-secret: htpasswd, whitelist-source-range: <node>/32, satisfy: any}}
  - {paths: [Prefix /any-out a], annotations: {auth-type: basic, auth-secret: htpasswd, whitelist-source-range: 192.0.2.0/24, satisfy: any}}
  - {paths: [Prefix /two a], annotations: {auth-type: basic, auth-secret: htpasswd, auth-url: 'http://<auth>/check'}}
  requests:
  - {send: GET /all, want: {status: 403}}
  - {send: GET /all, user: 'apr1:secret', want: {status: 403}}
  - {send: GET /any-out, want: {status: 401}}
  - {send: GET /any-out, user: 'apr1:secret', want: {status: 200, backend: a, path: /any-out}}
  - {send: GET /two, want: {status: 401, auth: {':path': null}}}

- group: order
  about: 'Which comes first of redirects, lists, size and authentication'
  ingresses:
  - {paths: [Prefix /moved a], annotations: {auth-type: basic, auth-secret: htpasswd, whitelist-source-range: 192.0.2.0/24, permanent-redirect: 'https://elsewhere.test/'}}
  - {paths: [Prefix /https a], annotations: {auth-type: basic, auth-secret: htpasswd, whitelist-source-range: 192.0.2.0/24, force-ssl-redirect: true}}
  - {paths: [Prefix /both a], annotations: {force-ssl-redirect: true, permanent-redirect: 'https://elsewhere.test/'}}
  - {paths: [Prefix /size a], annotations: {auth-type: basic, auth-secret: htpasswd, proxy-body-size: 1k}}
  - {paths: [Prefix /empty empty], annotations: {auth-type: basic, auth-secret: htpasswd}}
  requests:
  - {send: GET /moved, want: {status: 301, location: 'https://elsewhere.test/'}}
  - {send: GET /https, want: {status: 308, location: 'https://order.test/https'}}
  - {send: GET /empty, want: {status: 503}}
  - {send: POST /size, bytes: 2000, want: {status: 413}}

- group: cors
  about: CORS with its defaults
  ingresses:
  - {paths: [Prefix / a, Prefix /empty empty], annotations: {enable-cors: true}}
  requests:
  - {send: GET /, headers: {Origin: 'https://app.test'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: '*', access-control-allow-credentials: 'true', access-control-allow-methods: 'GET, PUT, POST, DELETE, PATCH, OPTIONS', access-control-allow-headers: 'DNT,Keep-Alive,User-Agent,X-Requested-With,If-Modified-Since,Cache-Control,Content-Type,Range,Authorization', access-control-expose-headers: null, access-control-max-age: '1728000', vary: null}, saw: {origin: 'https://app.test'}}}
  - {send: GET /, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: '*'}, saw: {origin: null}}}
  - {send: OPTIONS /, want: {status: 204, headers: {access-control-allow-origin: '*'}}}
  - {send: GET /, headers: {Origin: 'https://app.test', Reply-Status: 500}, want: {status: 500, backend: a, path: /, headers: {access-control-allow-origin: '*'}}}
  - {send: GET /empty, headers: {Origin: 'https://app.test'}, want: {status: 503, headers: {access-control-allow-origin: '*'}}}

- group: cors-origins
  about: CORS with a list of origins
  ingresses:
  - {paths: [Prefix / a], annotations: {enable-cors: true, cors-allow-origin: 'https://app.test, https://*.wild.test, http://port.test:8080', cors-allow-methods: 'GET, PUT', cors-allow-headers: 'X-One,X-Two', cors-expose-headers: X-Out, cors-allow-credentials: false, cors-max-age: '60'}}
  requests:
  - {send: GET /, headers: {Origin: 'https://app.test'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: 'https://app.test', access-control-allow-credentials: null, access-control-allow-methods: 'GET, PUT', access-control-allow-headers: 'X-One,X-Two', access-control-expose-headers: X-Out, access-control-max-age: '60', vary: null}}}
  - {send: OPTIONS /, headers: {Origin: 'https://app.test', Access-Control-Request-Method: DELETE}, want: {status: 204, headers: {access-control-allow-origin: 'https://app.test', access-control-allow-credentials: null, access-control-allow-methods: 'GET, PUT', access-control-allow-headers: 'X-One,X-Two', access-control-expose-headers: X-Out, access-control-max-age: '60', vary: null}}}
  - {send: GET /, headers: {Origin: 'http://app.test'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: null}}}
  - {send: GET /, headers: {Origin: 'https://app.test:444'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: null}}}
  - {send: GET /, headers: {Origin: 'https://other.test'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: null}}}
  - {send: GET /, headers: {Origin: 'https://x.y.wild.test'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: null}}}
  - {send: GET /, headers: {Origin: 'https://wild.test'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: null}}}
  - {send: GET /, headers: {Origin: 'http://port.test:8080'}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: 'http://port.test:8080'}}}
  - {send: GET /, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: null}}}
  - {send: OPTIONS /, headers: {Origin: 'https://other.test', Access-Control-Request-Method: PUT}, want: {status: 200, backend: a, path: /, headers: {access-control-allow-origin: null}}}
  - {send: OPTIONS /, headers: {Origin: 'https://app.test'}, want: {status: 204, headers: {access-control-allow-origin: 'https://app.test'}}}

- group: cors-guarded
  about: Preflights come before the other checks
  ingresses:
  - {paths: [Prefix /basic a], annotations: {enable-cors: true, auth-type: basic, auth-secret: htpasswd}}
  - {paths: [Prefix /listed a], annotations: {enable-cors: true, whitelist-source-range: 192.0.2.0/24}}
  - {paths: [Prefix /https a], annotations: {enable-cors: true, force-ssl-redirect: true}}
  - {paths: [Prefix /off a], annotations: {cors-allow-origin: 'https://app.test'}}
  requests:
  - {send: OPTIONS /basic, headers: {Origin: 'https://app.test', Access-Control-Request-Method: PUT}, want: {status: 204, headers: {access-control-allow-origin: '*'}}}
  - {send: GET /basic, headers: {Origin: 'https://app.test'}, want: {status: 401, headers: {access-control-allow-origin: '*'}}}
  - {send: GET /listed, headers: {Origin: 'https://app.test'}, want: {status: 403, headers: {access-control-allow-origin: '*'}}}
  - {send: OPTIONS /https, headers: {Origin: 'https://app.test', Access-Control-Request-Method: PUT}, want: {status: 204, headers: {access-control-allow-origin: '*'}}}
  - {send: GET /https, headers: {Origin: 'https://app.test'}, want: {status: 308, location: 'https://cors-guarded.test/https', headers: {access-control-allow-origin: '*'}}}

- group: affinity
  about: Cookie affinity
  ingresses:
  - {paths: [Prefix /app pair], annotations: {affinity: cookie}}
  requests:
  - {send: GET /app/x, want: {status: 200, backend: pair, path: /app/x, headers: {set-cookie: INGRESSCOOKIE=<opaque>; HttpOnly; Path=/app}}}
  - {send: GET /app, https: true, want: {status: 200, backend: pair, path: /app, cert: default, headers: {set-cookie: INGRESSCOOKIE=<opaque>; HttpOnly; Path=/app; Secure}}}
  - {send: GET /app, headers: {Cookie: INGRESSCOOKIE=unknown}, want: {status: 200, backend: pair, path: /app, headers: {set-cookie: null}, saw: {cookie: INGRESSCOOKIE=unknown}}}

- group: affinity-options
  about: Attributes of the cookie
  ingresses:
  - {paths: [Prefix /named a], annotations: {affinity: cookie, session-cookie-name: route, session-cookie-max-age: '600', session-cookie-expires: '600'}}
  - {paths: [Prefix /attributes b], annotations: {affinity: cookie, session-cookie-path: /, session-cookie-samesite: Strict, session-cookie-secure: true, session-cookie-domain: affinity-options.test}}
  - {paths: [Prefix /no-affinity c], annotations: {session-cookie-name: route}}
  - {host: regex.affinity-options.test, paths: [Impl /re/.* d], annotations: {affinity: cookie, use-regex: true}}
  requests:
  - {send: GET /named, want: {status: 200, backend: a, path: /named, headers: {set-cookie: route=<opaque>; Expires=<date>; HttpOnly; Max-Age=600; Path=/named}}}
  - {send: GET /attributes, want: {status: 200, backend: b, path: /attributes, headers: {set-cookie: INGRESSCOOKIE=<opaque>; Domain=affinity-options.test; HttpOnly; Path=/; SameSite=Strict; Secure}}}
  - {send: GET /re/x, host: regex.affinity-options.test, want: {status: 200, backend: d, path: /re/x, headers: {set-cookie: INGRESSCOOKIE=<opaque>; HttpOnly; Path=/re/.*}}}

- group: hash-by
  about: upstream-hash-by
  ingresses:
  - {paths: [Prefix / pair], annotations: {upstream-hash-by: $request_uri}}
  requests:
  - {send: GET /x, repeat: 20, want: {statuses: [200], backends: [pair], endpoints: 1}}

- group: canary-header
  about: canary-by-header
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-by-header: X-Canary}}
  requests:
  - {send: GET /, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {X-Canary: always}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {X-Canary: Always}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {X-Canary: other}, want: {status: 200, backend: a, path: /}}

- group: canary-value
  about: canary-by-header-value
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-by-header: X-Canary, canary-by-header-value: beta}}
  requests:
  - {send: GET /, headers: {X-Canary: beta}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {X-Canary: BETA}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {X-Canary: always}, want: {status: 200, backend: a, path: /}}

- group: canary-pattern
  about: canary-by-header-pattern
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-by-header: X-Canary, canary-by-header-pattern: be+ta}}
  requests:
  - {send: GET /, headers: {X-Canary: beeta}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {X-Canary: a-beta-b}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {X-Canary: always}, want: {status: 200, backend: a, path: /}}

- group: canary-cookie
  about: canary-by-cookie
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-by-cookie: beta}}
  requests:
  - {send: GET /, headers: {Cookie: beta=always}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {Cookie: x=1; beta=always; y=2}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {Cookie: beta=other}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {Cookie: xbeta=always}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {Cookie: BETA=always}, want: {status: 200, backend: b, path: /}}

- group: canary-zero
  about: Weight 0
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-weight: '0'}}
  requests:
  - {send: GET /, repeat: 20, want: {statuses: [200], backends: [a]}}

- group: canary-half
  about: A weight out of another total
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-weight: '100', canary-weight-total: '200'}}
  requests:
  - {send: GET /, repeat: 40, want: {statuses: [200], backends: [a, b]}}

- group: canary-small-total
  about: A total below 100 counts as 100
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-weight: '50', canary-weight-total: '50'}}
  requests:
  - {send: GET /, repeat: 40, want: {statuses: [200], backends: [a, b]}}

- group: canary-all
  about: 'Weight 100; header, then cookie, then weight'
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-weight: '100', canary-by-header: X-Canary, canary-by-cookie: beta}}
  requests:
  - {send: GET /, repeat: 20, want: {statuses: [200], backends: [b]}}
  - {send: GET /, headers: {X-Canary: never}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {Cookie: beta=never}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, headers: {X-Canary: always, Cookie: beta=never}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {X-Canary: never, Cookie: beta=always}, want: {status: 200, backend: a, path: /}}

- group: canary-value-never
  about: 'With a value set, never is not special'
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-weight: '100', canary-by-header: X-Canary, canary-by-header-value: beta}}
  requests:
  - {send: GET /, headers: {X-Canary: never}, want: {status: 200, backend: b, path: /}}

- group: canary-inherits
  about: A canary takes the annotations of the main Ingress
  ingresses:
  - {paths: [Prefix / a], annotations: {upstream-vhost: main.test}}
  - {paths: [Prefix / b], annotations: {canary: true, canary-weight: '100', auth-type: basic, auth-secret: htpasswd, upstream-vhost: canary.test}}
  requests:
  - {send: GET /, want: {status: 200, backend: b, path: /, saw: {host: main.test}}}

- group: canary-odd
  about: 'Canaries with no match, no endpoints, or an earlier birth'
  ingresses:
  - {paths: [Prefix /early c], annotations: {canary: true, canary-weight: '100'}}
  - {paths: [Prefix /early a, Prefix /down d, Prefix /main-down empty]}
  - {paths: [Prefix /orphan b], annotations: {canary: true, canary-weight: '100'}}
  - {paths: [Prefix /down missing], annotations: {canary: true, canary-weight: '100'}}
  - {paths: [Prefix /main-down e], annotations: {canary: true, canary-weight: '100'}}
  - {host: alone.canary-odd.test, paths: [Prefix / b], annotations: {canary: true, canary-weight: '100'}}
  requests:
  - {send: GET /early, want: {status: 200, backend: c, path: /early}}
  - {send: GET /orphan, want: {status: 404}}
  - {send: GET /main-down, want: {status: 503}}
  - {send: GET /, host: alone.canary-odd.test, want: {status: 404}}

- group: canary-empty
  about: A canary with no endpoints
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / empty], annotations: {canary: true, canary-weight: '100'}}
  requests:
  - {send: GET /, want: {status: 200, backend: a, path: /}}

- group: canary-two
  about: Two canaries for one path
  ingresses:
  - {paths: [Prefix / a]}
  - {paths: [Prefix / b], annotations: {canary: true, canary-by-header: X-One}}
  - {paths: [Prefix / c], annotations: {canary: true, canary-by-header: X-Two}}
  requests:
  - {send: GET /, headers: {X-One: always}, want: {status: 200, backend: b, path: /}}
  - {send: GET /, headers: {X-Two: always}, want: {status: 200, backend: a, path: /}}

- group: canary-shared
  about: 'A canary belongs to the main Service, wherever that is used'
  ingresses:
  - {paths: [Prefix /x a, Prefix /y a]}
  - {host: other.canary-shared.test, paths: [Prefix / a]}
  - {paths: [Prefix /x b], annotations: {canary: true, canary-weight: '100'}}
  requests:
  - {send: GET /x, want: {status: 200, backend: b, path: /x}}
  - {send: GET /y, want: {status: 200, backend: b, path: /y}}

- group: redirect
  about: permanent-redirect and temporal-redirect
  ingresses:
  - {paths: [Prefix /permanent a], annotations: {permanent-redirect: 'https://elsewhere.test/new'}}
  - {paths: [Prefix /code a], annotations: {permanent-redirect: 'https://elsewhere.test/new', permanent-redirect-code: '308'}}
  - {paths: [Prefix /bad-code a], annotations: {permanent-redirect: 'https://elsewhere.test/new', permanent-redirect-code: '200'}}
  - {paths: [Prefix /temporal a], annotations: {temporal-redirect: 'https://elsewhere.test/new'}}
  - {paths: [Prefix /temporal-code a], annotations: {temporal-redirect: 'https://elsewhere.test/new', temporal-redirect-code: '307'}}
  - {paths: [Prefix /both a], annotations: {permanent-redirect: 'https://elsewhere.test/new', temporal-redirect: 'https://elsewhere.test/new/temporal'}}
  - {paths: [Prefix /relative a], annotations: {permanent-redirect: /new}}
  - {paths: [Prefix /no-service missing], annotations: {permanent-redirect: 'https://elsewhere.test/new'}}
  requests:
  - {send: GET /permanent, want: {status: 301, location: 'https://elsewhere.test/new'}}
  - {send: 'GET /permanent/x?q=1', want: {status: 301, location: 'https://elsewhere.test/new'}}
  - {send: GET /bad-code, want: {status: 301, location: 'https://elsewhere.test/new'}}
  - {send: GET /temporal/x, want: {status: 302, location: 'https://elsewhere.test/new'}}
  - {send: GET /temporal-code, want: {status: 307, location: 'https://elsewhere.test/new'}}
  - {send: GET /relative, want: {status: 301, location: 'http://redirect.test/new'}}
  - {send: GET /no-service, want: {status: 301, location: 'https://elsewhere.test/new'}}
  - {send: POST /permanent, bytes: 1, want: {status: 301, location: 'https://elsewhere.test/new'}}

- group: redirect-variable
  about: 'A variable or a fragment in the URL is invalid, and the whole Ingress is ignored'
  ingresses:
  - {paths: [Prefix / b]}
  - {paths: [Prefix /uri a], annotations: {permanent-redirect: 'https://elsewhere.test$request_uri'}, refused: true}
  - {paths: [Prefix /temporal a], annotations: {temporal-redirect: 'https://elsewhere.test$request_uri'}, refused: true}
  - {paths: [Prefix /fragment a], annotations: {permanent-redirect: 'https://elsewhere.test/new#top'}, refused: true}
  requests:
  - {send: GET /uri/x, want: {status: 200, backend: b, path: /uri/x}}
  - {send: GET /temporal/x, want: {status: 200, backend: b, path: /temporal/x}}

- group: app-root
  about: app-root
  certs: {own: [tls.app-root.test]}
  ingresses:
  - {paths: [Prefix / a], annotations: {app-root: /app}}
  - {host: sub.app-root.test, paths: [Prefix /sub a], annotations: {app-root: /sub}}
  - {host: tls.app-root.test, paths: [Prefix / a], tls: {secret: own}, annotations: {app-root: /app}}
  - {host: bad.app-root.test, paths: [Prefix / a], annotations: {app-root: app}}
  requests:
  - {send: GET /, want: {status: 302, location: 'http://app-root.test/app'}}
  - {send: 'GET /?q=1', want: {status: 302, location: 'http://app-root.test/app'}}
  - {send: GET /x, want: {status: 200, backend: a, path: /x}}
  - {send: GET /app, want: {status: 200, backend: a, path: /app}}
  - {send: GET /, host: 'app-root.test:8080', want: {status: 302, location: 'http://app-root.test:8080/app'}}
  - {send: GET /, host: sub.app-root.test, want: {status: 302, location: 'http://sub.app-root.test/sub'}}
  - {send: GET /, host: tls.app-root.test, want: {status: 302, location: 'http://tls.app-root.test/app'}}
  - {send: GET /, host: bad.app-root.test, want: {status: 200, backend: a, path: /}}

- group: twin
  about: from-to-www-redirect
  certs: {own: [tls.twin.test, www.tls.twin.test]}
  ingresses:
  - {paths: [Prefix / a], annotations: {from-to-www-redirect: true}}
  - {host: www.to.twin.test, paths: [Prefix / a], annotations: {from-to-www-redirect: true}}
  - {host: tls.twin.test, paths: [Prefix / a], tls: {secret: own, hosts: [tls.twin.test, www.tls.twin.test]}, annotations: {from-to-www-redirect: true}}
  - {host: taken.twin.test, paths: [Prefix / a], annotations: {from-to-www-redirect: true}}
  - {host: www.taken.twin.test, paths: [Prefix / b]}
  requests:
  - {send: GET /, want: {status: 200, backend: a, path: /}}
  - {send: GET /, host: www.twin.test, want: {status: 308, location: 'http://twin.test:80'}}
  - {send: 'GET /x?q=1', host: www.twin.test, want: {status: 308, location: 'http://twin.test:80/x?q=1'}}
  - {send: GET /x, host: to.twin.test, want: {status: 308, location: 'http://www.to.twin.test:80/x'}}
  - {send: GET /x, host: www.tls.twin.test, want: {status: 308, location: 'http://tls.twin.test:80/x'}}
  - {send: GET /, host: www.taken.twin.test, want: {status: 200, backend: b, path: /}}

- group: limit
  about: Rate limits; the burst is five times the limit
  ingresses:
  - {paths: [Prefix /rps a], annotations: {limit-rps: '1'}}
  - {paths: [Prefix /rpm a, Prefix /rpm-sibling a], annotations: {limit-rpm: '1'}}
  - {paths: [Prefix /burst a], annotations: {limit-rpm: '2', limit-burst-multiplier: '1'}}
  - {paths: [Prefix /exempt a], annotations: {limit-rpm: '1', limit-whitelist: <node>/32}}
  - {paths: [Prefix /free a]}
  requests:
  - {send: GET /rps, repeat: 30, want: {statuses: [200, 503], backends: [a]}}
  - {send: GET /rpm, repeat: 12, want: {statuses: [200, 503], backends: [a], admitted: 6}}
  - {send: GET /rpm-sibling, want: {status: 503, headers: {retry-after: null}}}
  - {send: GET /burst, repeat: 12, want: {statuses: [200, 503], backends: [a], admitted: 3}}
  - {send: GET /exempt, repeat: 12, want: {statuses: [200], backends: [a]}}
  - {send: GET /free, repeat: 12, want: {statuses: [200], backends: [a]}}

- group: proxy-redirect
  about: proxy-redirect-from and -to
  ingresses:
  - {paths: [Prefix /x a], annotations: {proxy-redirect-from: 'http://inner.test/', proxy-redirect-to: 'https://outer.test/app/'}}
  - {paths: [Prefix /path a], annotations: {proxy-redirect-from: /, proxy-redirect-to: /app/}}
  - {paths: [Prefix /scheme a], annotations: {proxy-redirect-from: 'http://', proxy-redirect-to: 'https://'}}
  - {paths: [Prefix /half a], annotations: {proxy-redirect-from: 'http://inner.test/'}}
  requests:
  - {send: GET /x, headers: {Reply-Status: 302, Reply-Headers: 'Location: http://inner.test/login?q=1'}, want: {status: 302, location: 'https://outer.test/app/login?q=1', backend: a, path: /x}}
  - {send: GET /x, headers: {Reply-Status: 302, Reply-Headers: 'Location: http://other.test/login'}, want: {status: 302, location: 'http://other.test/login', backend: a, path: /x}}
  - {send: GET /path, headers: {Reply-Status: 302, Reply-Headers: 'Location: /login'}, want: {status: 302, location: 'http://proxy-redirect.test/app/login', backend: a, path: /path}}
  - {send: GET /scheme, headers: {Reply-Status: 302, Reply-Headers: 'Location: http://inner.test/login'}, want: {status: 302, location: 'https://inner.test/login', backend: a, path: /scheme}}
  - {send: GET /half, headers: {Reply-Status: 302, Reply-Headers: 'Location: http://inner.test/login'}, want: {status: 302, location: 'http://inner.test/login', backend: a, path: /half}}

- group: proxy-cookie
  about: proxy-cookie-path and -domain
  ingresses:
  - {paths: [Prefix /path a], annotations: {proxy-cookie-path: /inner /outer}}
  - {paths: [Prefix /root a], annotations: {proxy-cookie-path: / /app/}}
  - {paths: [Prefix /domain a], annotations: {proxy-cookie-domain: inner.test outer.test}}
  requests:
  - {send: GET /path, headers: {Reply-Headers: 'Set-Cookie: s=1; Path=/inner/x; HttpOnly'}, want: {status: 200, backend: a, path: /path, headers: {set-cookie: s=1; HttpOnly; Path=/outer/x}}}
  - {send: GET /path, headers: {Reply-Headers: 'Set-Cookie: s=1; Path=/other'}, want: {status: 200, backend: a, path: /path, headers: {set-cookie: s=1; Path=/other}}}
  - {send: GET /root, headers: {Reply-Headers: 'Set-Cookie: s=1; path=/x'}, want: {status: 200, backend: a, path: /root, headers: {set-cookie: s=1; path=/app/x}}}
  - {send: GET /domain, headers: {Reply-Headers: 'Set-Cookie: s=1; Domain=.inner.test'}, want: {status: 200, backend: a, path: /domain, headers: {set-cookie: s=1; Domain=.outer.test}}}

- group: snippet-response
  about: Snippets that edit response headers
  ingresses:
  - {paths: [Prefix /more a], annotations: {configuration-snippet: 'more_set_headers "X-Mark: snippet";'}}
  - {paths: [Prefix /add a], annotations: {configuration-snippet: add_header X-Mark snippet;}}
  - {paths: [Prefix /always a], annotations: {configuration-snippet: add_header X-Mark "two words" always;}}
  - {paths: [Prefix /hide a], annotations: {configuration-snippet: proxy_hide_header X-Mark;}}
  - {paths: [Prefix /clear a], annotations: {configuration-snippet: more_clear_headers "X-Mark";}}
  - {paths: [Prefix /swap a], annotations: {configuration-snippet: "proxy_hide_header X-Mark;\nadd_header X-Mark snippet;"}}
  - {paths: [Prefix /vars a], annotations: {configuration-snippet: 'more_set_headers "X-Mark: $scheme $host $request_uri $remote_addr";'}}
  - {paths: [Prefix /hsts a], annotations: {configuration-snippet: 'more_set_headers "Strict-Transport-Security: max-age=5";'}}
  requests:
  - {send: GET /more, headers: {Reply-Headers: 'X-Mark: backend'}, want: {status: 200, backend: a, path: /more, headers: {x-mark: snippet}}}
  - {send: GET /add, headers: {Reply-Headers: 'X-Mark: backend'}, want: {status: 200, backend: a, path: /add, headers: {x-mark: 'backend, snippet'}}}
  - {send: GET /clear, headers: {Reply-Headers: 'X-Mark: backend'}, want: {status: 200, backend: a, path: /clear, headers: {x-mark: null}}}
  - {send: GET /swap, headers: {Reply-Headers: 'X-Mark: backend'}, want: {status: 200, backend: a, path: /swap, headers: {x-mark: snippet}}}
  - {send: GET /more, headers: {Reply-Status: 404}, want: {status: 404, backend: a, path: /more, headers: {x-mark: snippet}}}
  - {send: GET /always, headers: {Reply-Status: 404}, want: {status: 404, backend: a, path: /always, headers: {x-mark: two words}}}
  - {send: GET /add, headers: {Reply-Status: 302}, want: {status: 302, backend: a, path: /add, headers: {x-mark: snippet}}}
  - {send: 'GET /vars?q=1', want: {status: 200, backend: a, path: '/vars?q=1', headers: {x-mark: 'http snippet-response.test /vars?q=1 <node>'}}}

- group: snippet-request
  about: Snippets that edit request headers
  ingresses:
  - {paths: [Prefix /set a], annotations: {configuration-snippet: proxy_set_header X-Mark snippet;}}
  - {paths: [Prefix /drop a], annotations: {configuration-snippet: proxy_set_header X-Mark "";}}
  - {paths: [Prefix /vars a], annotations: {configuration-snippet: proxy_set_header X-Mark "$http_x_mark $request_uri";}}
  - {paths: [Prefix /proto a], annotations: {configuration-snippet: proxy_set_header X-Forwarded-Proto https;}}
  - {paths: [Prefix /host a], annotations: {configuration-snippet: proxy_set_header Host inner.test;}}
  - {paths: [Prefix /input a], annotations: {configuration-snippet: 'more_set_input_headers "X-Mark: snippet";'}}
  - {paths: [Prefix /ws a], annotations: {configuration-snippet: "proxy_set_header Upgrade $http_upgrade;\nproxy_set_header Connection \"upgrade\";"}}
  requests:
  - {send: GET /set, headers: {X-Mark: client}, want: {status: 200, backend: a, path: /set, saw: {x-mark: snippet}}}
  - {send: GET /drop, headers: {X-Mark: client}, want: {status: 200, backend: a, path: /drop, saw: {x-mark: null}}}
  - {send: GET /input, headers: {X-Mark: client}, want: {status: 200, backend: a, path: /input, saw: {x-mark: snippet}}}
  - {send: GET /proto, want: {status: 200, backend: a, path: /proto, saw: {x-forwarded-proto: 'http, https'}}}
  - {send: GET /host, want: {status: 200, backend: a, path: /host, saw: {host: 'snippet-request.test, inner.test'}}}

- group: snippet-return
  about: 'return, deny and if'
  ingresses:
  - {paths: [Prefix /status a], annotations: {configuration-snippet: return 410;}}
  - {paths: [Prefix /text a], annotations: {configuration-snippet: "default_type text/plain;\nreturn 200 \"hello\";"}}
  - {paths: [Prefix /untyped a], annotations: {configuration-snippet: return 200 "hello";}}
  - {paths: [Prefix /moved a], annotations: {configuration-snippet: 'return 301 https://elsewhere.test$request_uri;'}}
  - {paths: [Prefix /relative a], annotations: {configuration-snippet: return 302 /new;}}
  - {paths: [Prefix /close a], annotations: {configuration-snippet: return 444;}}
  - {paths: [Prefix /deny a], annotations: {configuration-snippet: deny all;}}
  - {paths: [Prefix /if a], annotations: {configuration-snippet: "if ($request_uri ~* \"^/if/private\") {\n  return 403;\n}"}}
  - {paths: [Prefix /method a], annotations: {configuration-snippet: 'if ($request_method = POST) { return 405; }'}}
  - {paths: [Prefix /guarded a], annotations: {configuration-snippet: return 200 "hello";, auth-type: basic, auth-secret: htpasswd, force-ssl-redirect: true}}
  requests:
  - {send: GET /status, want: {status: 410}}
  - {send: GET /text, want: {status: 200, headers: {content-type: text/plain}, body: hello}}
  - {send: 'GET /moved/x?q=1', want: {status: 301, location: 'https://elsewhere.test/moved/x?q=1'}}
  - {send: GET /relative, want: {status: 302, location: 'http://snippet-return.test/new'}}
  - {send: GET /close, want: {status: no answer}}
  - {send: GET /if/PRIVATE/x, want: {status: 403}}
  - {send: GET /if/public, want: {status: 200, backend: a, path: /if/public}}
  - {send: GET /method, want: {status: 200, backend: a, path: /method}}
  - {send: POST /method, bytes: 1, want: {status: 405}}

- group: snippet-rewrite
  about: rewrite in a snippet
  ingresses:
  - {paths: [Prefix /break a], annotations: {configuration-snippet: rewrite ^/break/(.*)$ /new/$1 break;}}
  - {paths: [Prefix /last a], annotations: {configuration-snippet: rewrite ^/last/(.*)$ /target/$1 last;}}
  - {paths: [Prefix /bare a], annotations: {configuration-snippet: rewrite ^/bare/(.*)$ /target/$1;}}
  - {paths: [Prefix /permanent a], annotations: {configuration-snippet: 'rewrite ^/permanent/(.*)$ https://elsewhere.test/$1 permanent;'}}
  - {paths: [Prefix /slash a], annotations: {configuration-snippet: rewrite ^(/slash)$ $1/ redirect;}}
  - {paths: [Prefix /noquery a], annotations: {configuration-snippet: 'rewrite ^ https://elsewhere.test$request_uri? permanent;'}}
  - {paths: [Prefix /target b]}
  requests:
  - {send: 'GET /break/x?q=1', want: {status: 200, backend: a, path: '/new/x?q=1'}}
  - {send: GET /break, want: {status: 200, backend: a, path: /break}}
  - {send: GET /bare/x, want: {status: 200, backend: b, path: /target/x}}
  - {send: 'GET /permanent/x?q=1', want: {status: 301, location: 'https://elsewhere.test/x?q=1'}}
  - {send: GET /slash, want: {status: 302, location: 'http://snippet-rewrite.test/slash/'}}
  - {send: 'GET /noquery/x?q=1', want: {status: 301, location: 'https://elsewhere.test/noquery/x?q=1'}}

- group: server-snippet
  about: Locations in a server-snippet
  ingresses:
  - {paths: [Prefix / a, Prefix /app b, Exact /app/exact.php b], annotations: {server-snippet: "location /metrics { deny all; }\nlocation = /robots.txt { return 200 \"User-agent: *\"; }\nlocation ~* \\.php$ { return 404; }\nlocation ^~ /old/ { return 301 /new/; }"}}
  - {paths: [Prefix /second c], annotations: {server-snippet: 'location /ignored { return 410; }'}}
  requests:
  - {send: GET /metrics, want: {status: 403}}
  - {send: GET /metricsx, want: {status: 403}}
  - {send: GET //metrics, want: {status: 403}}
  - {send: GET /x/../metrics, want: {status: 403}}
  - {send: GET /%6detrics, want: {status: 403}}
  - {send: GET /app/x.PHP, want: {status: 404}}
  - {send: GET /app/exact.php, want: {status: 200, backend: b, path: /app/exact.php}}
  - {send: GET /second/x.php, want: {status: 404}}
  - {send: GET /old, want: {status: 200, backend: a, path: /old}}
  - {send: GET /ignored, want: {status: 200, backend: a, path: /ignored}}
  - {send: GET /app, want: {status: 200, backend: b, path: /app}}

- group: server-snippet-tls
  about: 'A location of a server-snippet has no HTTPS redirect, HSTS or authentication'
  certs: {own: [server-snippet-tls.test]}
  ingresses:
  - {paths: [Prefix / a], tls: {secret: own}, annotations: {auth-type: basic, auth-secret: htpasswd, server-snippet: 'location = /ping { return 200 "pong"; }'}}
  requests:
  - {send: GET /ping, want: {status: 200}}
  - {send: GET /other, want: {status: 308, location: 'https://server-snippet-tls.test/other'}}

- group: server-snippet-regex
  about: On a regex host the paths beat a plain location of a snippet
  ingresses:
  - {paths: [Impl /.* a], annotations: {use-regex: true, server-snippet: "location /plain { deny all; }\nlocation ~ ^/regex { deny all; }\nlocation = /exact { deny all; }"}}
  requests:
  - {send: GET /plain, want: {status: 200, backend: a, path: /plain}}
  - {send: GET /regex, want: {status: 403}}

- group: server-snippet-top
  about: Directives at the top of a server-snippet
  ingresses:
  - {host: return.server-snippet-top.test, paths: [Prefix / a], annotations: {server-snippet: 'return 301 https://elsewhere.test$request_uri;'}}
  - {host: add.server-snippet-top.test, paths: [Prefix / a], annotations: {server-snippet: add_header X-Mark server;}}
  - {host: set.server-snippet-top.test, paths: [Prefix / a], annotations: {server-snippet: proxy_set_header X-Mark server;}}
  - {host: if.server-snippet-top.test, paths: [Prefix / a], annotations: {server-snippet: 'if ($http_user_agent ~* bot) { return 403; }'}}
  - {host: shadow.server-snippet-top.test, paths: [Prefix / a], annotations: {server-snippet: add_header X-Mark server;, configuration-snippet: add_header X-Other location;}}
  requests:
  - {send: 'GET /x?q=1', host: return.server-snippet-top.test, want: {status: 301, location: 'https://elsewhere.test/x?q=1'}}
  - {send: GET /, host: add.server-snippet-top.test, want: {status: 200, backend: a, path: /, headers: {x-mark: server}}}
  - {send: GET /, host: if.server-snippet-top.test, headers: {User-Agent: SomeBot/1}, want: {status: 403}}
  - {send: GET /, host: if.server-snippet-top.test, headers: {User-Agent: browser}, want: {status: 200, backend: a, path: /}}
  - {send: GET /, host: shadow.server-snippet-top.test, want: {status: 200, backend: a, path: /, headers: {x-mark: null, x-other: location}}}

- group: unmatched
  about: Paths that no rule matches take the checks and redirects of the oldest Ingress of the host
  ingresses:
  - {host: auth.unmatched.test, paths: [Prefix /x a], annotations: {auth-type: basic, auth-secret: htpasswd}}
  - {host: listed.unmatched.test, paths: [Prefix /x a], annotations: {whitelist-source-range: 192.0.2.0/24}}
  - {host: moved.unmatched.test, paths: [Prefix /x a], annotations: {permanent-redirect: 'https://elsewhere.test/new'}}
  - {host: errors.unmatched.test, paths: [Prefix /x a], annotations: {custom-http-errors: '404', default-backend: errors}}
  - {host: second.unmatched.test, paths: [Prefix /x a]}
  - {host: second.unmatched.test, paths: [Prefix /y a], annotations: {auth-type: basic, auth-secret: htpasswd}}
  requests:
  - {send: GET /other, host: auth.unmatched.test, want: {status: 401}}
  - {send: GET /other, host: listed.unmatched.test, want: {status: 403}}
  - {send: GET /other, host: errors.unmatched.test, want: {status: 404}}
  - {send: GET /other, host: second.unmatched.test, want: {status: 404}}

- group: affinity-shared
  about: 'Of the paths that share a Service, only those that ask get the cookie'
  ingresses:
  - {paths: [Prefix /x a], annotations: {affinity: cookie}}
  - {paths: [Prefix /y a]}
  - {host: other.affinity-shared.test, paths: [Prefix / a]}
  requests:
  - {send: GET /x, want: {status: 200, backend: a, path: /x, headers: {set-cookie: INGRESSCOOKIE=<opaque>; HttpOnly; Path=/x}}}
  - {send: GET /y, want: {status: 200, backend: a, path: /y, headers: {set-cookie: null}}}

- group: unknown-keys
  about: Keys that do not exist are ignored
  ingresses:
  - {paths: [Prefix / a], annotations: {rate-limit: '1', client-max-body-size: '1', set-real-ip-from: 0.0.0.0/0, no-such-key: x}}
  requests:
  - {send: GET /, repeat: 10, want: {statuses: [200], backends: [a]}}
  - {send: POST /, bytes: 100, want: {status: 200, backend: a, path: /, saw: {':bytes': 100}}}

- group: bad-values
  about: 'Bad values. Backend a means that the value is ignored; b, that the whole Ingress is'
  ingresses:
  - {paths: [Prefix / b]}
  - {name: body-size, paths: [Prefix /body-size a], annotations: {proxy-body-size: 10MB}}
  - {name: body-size-gi, paths: [Prefix /body-size-gi a], annotations: {proxy-body-size: 1Gi}}
  - {name: timeout, paths: [Prefix /timeout a], annotations: {proxy-read-timeout: soon}}
  - {name: bool, paths: [Prefix /bool a], annotations: {force-ssl-redirect: 'yes'}}
  - {name: bool-upper, paths: [Prefix /bool-upper a], annotations: {force-ssl-redirect: 'True'}}
  - {name: protocol, paths: [Prefix /protocol a], annotations: {backend-protocol: SPDY}}
  requests:
  - {send: GET /body-size, want: {status: 200, backend: a, path: /body-size}}
  - {send: GET /body-size-gi, want: {status: 200, backend: a, path: /body-size-gi}}
  - {send: GET /bool, want: {status: 200, backend: a, path: /bool}}
  - {send: GET /bool-upper, want: {status: 308, location: 'https://bad-values.test/bool-upper'}}
  - {send: GET /protocol, want: {status: 200, backend: a, path: /protocol}}

- group: bad-access
  about: 'Bad values. Backend a means that the value is ignored; b, that the whole Ingress is'
  ingresses:
  - {paths: [Prefix / b]}
  - {name: cidr, paths: [Prefix /cidr a], annotations: {whitelist-source-range: not-a-range}}
  - {name: cidr-mask, paths: [Prefix /cidr-mask a], annotations: {whitelist-source-range: 10.0.0.0/99}}
  - {name: deny-cidr, paths: [Prefix /deny-cidr a], annotations: {denylist-source-range: not-a-range}}
  - {name: empty-list, paths: [Prefix /empty-list a], annotations: {whitelist-source-range: ''}}
  - {name: auth-type, paths: [Prefix /auth-type a], annotations: {auth-type: bearer, auth-secret: htpasswd}, refused: true}
  - {name: auth-url, paths: [Prefix /auth-url a], annotations: {auth-url: not-a-url}}
  - {name: auth-method, paths: [Prefix /auth-method a], annotations: {auth-url: 'http://<auth>/check', auth-method: FETCH}}
  requests:
  - {send: GET /cidr, want: {status: 503}}
  - {send: GET /cidr-mask, want: {status: 503}}
  - {send: GET /empty-list, want: {status: 200, backend: a, path: /empty-list}}
  - {send: GET /auth-type, want: {status: 200, backend: b, path: /auth-type}}
  - {send: GET /auth-url, want: {status: 503}}

- group: bad-others
  about: 'Bad values. Backend a means that the value is ignored; b, that the whole Ingress is'
  ingresses:
  - {paths: [Prefix / b]}
  - {name: redirect, paths: [Prefix /redirect a], annotations: {permanent-redirect: not a url}, refused: true}
  - {name: rewrite, paths: [Prefix /rewrite a], annotations: {rewrite-target: /a b}}
  - {name: limit, paths: [Prefix /limit a], annotations: {limit-rps: many}, refused: true}
  - {name: affinity, paths: [Prefix /affinity a], annotations: {affinity: ip}}
  - {name: cors, paths: [Prefix /cors a], annotations: {enable-cors: true, cors-allow-origin: app.test}}
  - {name: errors, paths: [Prefix /errors a], annotations: {custom-http-errors: 4xx}, refused: true}
  - {name: fallback, paths: [Prefix /fallback a], annotations: {default-backend: missing}}
  - {name: vhost, paths: [Prefix /vhost a], annotations: {upstream-vhost: a b}, refused: true}
  - {name: weight, paths: [Prefix /weight a], annotations: {canary-weight: '10'}}
  requests:
  - {send: GET /redirect, want: {status: 200, backend: b, path: /redirect}}
  - {send: GET /rewrite, want: {status: 200, backend: a, path: /rewrite}}
  - {send: GET /affinity, want: {status: 200, backend: a, path: /affinity}}
  - {send: GET /cors, headers: {Origin: 'https://other.test'}, want: {status: 200, backend: a, path: /cors, headers: {access-control-allow-origin: null}}}
  - {send: GET /errors, want: {status: 200, backend: b, path: /errors}}
  - {send: GET /vhost, want: {status: 200, backend: b, path: /vhost}}
  - {send: GET /weight, want: {status: 200, backend: a, path: /weight}}

- group: bad-client-ca
  about: A client CA that is missing closes the whole host
  certs: {own: [bad-client-ca.test]}
  ingresses:
  - {paths: [Prefix /x a], tls: {secret: own}, annotations: {auth-tls-secret: <namespace>/absent}}
  - {paths: [Prefix /sibling b]}
  requests:
  - {send: GET /x, https: true, want: {status: 403, cert: own}}
  - {send: GET /sibling, https: true, want: {status: 403, cert: own}}
