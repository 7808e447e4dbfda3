import ssl
import subprocess
from contextlib import closing

import pytest

from reportgen.config.load import load_config
from reportgen.deliver.message import Message, Recipients, compose
from reportgen.deliver.smtp import Server


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", "key", "-out", "cert"], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    return context, str(folder / "cert")


@pytest.fixture
def send():
    """Sends some mails as one run would, with no report to make. Gives each one's refusals, by address."""

    def send(settings, mails=1, note=lambda text: None):
        email = load_config({"data": "d.csv", "models": ["y ~ x"], "email": settings}).email
        to = Recipients(email.to)
        message = compose(Message("Subject", "text", "html"), email.sender, to)
        with closing(Server(email, note)) as server:
            return [server.send(message, to.addresses, lambda taken: None) for _ in range(mails)]

    return send
