"""Gives a sandbox the network, so that it can install packages."""

import os
import ssl
from dataclasses import replace
from pathlib import Path

from arena.sandbox.interface import Spec

MIRRORS = ("http_proxy", "https_proxy", "no_proxy", "npm_config_registry", "goproxy", "gosumdb")
INDEXES = ("PIP_INDEX_URL", "UV_DEFAULT_INDEX")
CERTIFICATES = "/opt/certificates.pem"


def online(spec: Spec) -> Spec:
    """Adds the network and the host's proxies, mirrors and certificates, but no address with a password."""
    public = {name: url for name, url in os.environ.items() if "@" not in url}
    variables, shared = (
        {name: url for name, url in public.items() if name.lower() in MIRRORS},
        dict(spec.shared),
    )
    if index := next((public[name] for name in INDEXES if public.get(name)), None):
        variables |= {name: public.get(name) or index for name in INDEXES}
    if certificates := ssl.get_default_verify_paths().cafile:
        shared[CERTIFICATES] = Path(certificates)
        variables |= dict.fromkeys(
            ("SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "CARGO_HTTP_CAINFO"), CERTIFICATES
        )
    return replace(spec, network=True, shared=shared, environment={**spec.environment, **variables})
