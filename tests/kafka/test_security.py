"""TLS, SASL, ACLs and a hosted cluster's rules for topics, against Apache Kafka."""

import re
import subprocess
from functools import partial
from pathlib import Path

import pytest
import trustme
from confluent_kafka.admin import AclBinding
from cryptography.hazmat.primitives import serialization

from harness.apache_kafka import JARS, ApacheKafka, fetch_jars
from harness.commands import judou, parse_lines
from harness.deployment import Deployment

PASSWORD = "correct-horse"
LOGIN = "org.apache.kafka.common.security"
MANUAL = Path(__file__).parents[2] / "docs/operations.md"
#: As Confluent Cloud does, it refuses small segments, and settings that are not its customers' to change.
POLICY = """
import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;

public class HostedPolicy implements org.apache.kafka.server.policy.CreateTopicPolicy {
    public void validate(RequestMetadata topic) {
        if (topic.topic().startsWith("__")) return;
        if (Long.parseLong(topic.configs().getOrDefault("segment.bytes", "104857600")) < 52428800)
            throw new PolicyViolationException("segment.bytes is under 50 MiB");
        if (topic.configs().containsKey("min.cleanable.dirty.ratio"))
            throw new PolicyViolationException("min.cleanable.dirty.ratio cannot be set");
    }
    public void configure(Map<String, ?> settings) {}
    public void close() {}
}
"""


@pytest.fixture(scope="module")
def secure(java, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("secure"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
    pkcs8 = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "identity.pem").write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())
    plain_users = " ".join(f'user_{name}="{PASSWORD}"' for name in ("me", "serve", "send", "tail"))
    fetch_jars()
    (folder / "HostedPolicy.java").write_text(POLICY)
    subprocess.run(["javac", "-proc:none", "-cp", JARS / "*", folder / "HostedPolicy.java"], check=True)
    config = {
        "create.topic.policy.class.name": "HostedPolicy",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:me",
        "ssl.principal.mapping.rules": "RULE:^.*$/me/",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "identity.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.pem",
        "listener.name.mutual.ssl.client.auth": "required",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        "listener.name.login.plain.sasl.jaas.config": f"{LOGIN}.plain.PlainLoginModule required {plain_users};",
        "listener.name.login.scram-sha-256.sasl.jaas.config": f"{LOGIN}.scram.ScramLoginModule required;",
        "listener.name.login.scram-sha-512.sasl.jaas.config": f"{LOGIN}.scram.ScramLoginModule required;",
    }
    users = [part for bits in (256, 512) for part in ("--add-scram", f"SCRAM-SHA-{bits}=[name=me,password={PASSWORD}]")]
    with ApacheKafka(folder, {"MUTUAL": "SSL", "LOGIN": "SASL_SSL", "ASTRAY": "PLAINTEXT"}, config, users) as kafka:
        yield kafka


def environment(kafka, mechanism, password=PASSWORD):
    listener = "LOGIN" if mechanism else "MUTUAL"
    common = {
        "JUDOU_BROKER": f"127.0.0.1:{kafka.nodes[0].ports[listener]}",
        "JUDOU_TLS_CA_FILE": str(kafka.folder / "ca.pem"),
    }
    if not mechanism:
        return common | {"JUDOU_TLS_CERT_FILE": str(kafka.folder / "identity.pem")}
    return common | {"JUDOU_SASL_MECHANISM": mechanism, "JUDOU_SASL_USERNAME": "me", "JUDOU_SASL_PASSWORD": password}


@pytest.mark.parametrize("mechanism", ["", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_send_serve_and_tail_log_in(secure, tmp_path, mechanism):
    with Deployment(secure.address, tmp_path, 1) as deployment:
        env = deployment.env | environment(secure, mechanism) | {"JUDOU_PARTITIONS": "1"}
        worker = deployment.worker(env=env).ready()
        assert judou("send", input='{"session_id": "a", "text": "机密", "end": true}', env=env).returncode == 0
        assert parse_lines(judou("tail", "--count", "1", env=env).stdout)[0]["text"].startswith("机密")
        assert worker.stop() == 0
        assert PASSWORD not in worker.output() and "机密" not in worker.output()


def test_an_encrypted_key_and_passwords_that_end_in_a_line_break_log_in(secure, tmp_path):
    key = serialization.load_pem_private_key((secure.folder / "identity.pem").read_bytes(), None)
    encryption = serialization.BestAvailableEncryption(PASSWORD.encode())
    (tmp_path / "key").write_bytes(
        key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, encryption)
    )
    send = partial(judou, "send", "--segments-topic", "keyed", input='{"session_id": "a", "text": "好"}')
    env = environment(secure, "") | {"JUDOU_TLS_KEY_FILE": str(tmp_path / "key")}
    assert "an encrypted key needs tls_key_password" in send(env=env).stderr
    assert send(env=env | {"JUDOU_TLS_KEY_PASSWORD": PASSWORD + "\n"}).returncode == 0
    assert send(env=environment(secure, "PLAIN", PASSWORD + "\r\n")).returncode == 0


def test_a_wrong_password_or_an_untrusted_broker_is_refused(secure):
    wrong = judou("serve", env=environment(secure, "SCRAM-SHA-512", "wrong-horse"))
    assert wrong.returncode == 1 and "SASL" in wrong.stderr and "horse" not in wrong.stderr
    untrusted = judou("serve", env=environment(secure, "PLAIN") | {"JUDOU_TLS_CA_FILE": "", "JUDOU_TLS": "true"})
    assert untrusted.returncode == 1 and "TLS" in untrusted.stderr


def test_a_broker_that_advertises_the_wrong_address_is_named(secure):
    done = judou("tail", "--broker", f"127.0.0.1:{secure.nodes[0].ports['ASTRAY']}")
    assert done.returncode == 1 and "advertised.listeners" in done.stderr


def listed_acls():
    """The manual's table, as (command, kind of resource, name, operation)."""
    for command, kind, names, operations in re.findall(
        r"^\| `(serve|send|tail)` \| (Topic|Group|Transactional id) \| (.+) \| (.+) \|$",
        MANUAL.read_text("utf-8"),
        re.M,
    ):
        for name in re.findall(r"`(\S+)`", names):
            for operation in operations.split(", "):
                yield command, kind, name, operation


def allow(deployment, acls):
    """Each command logs in under its own name."""
    bindings = []
    for command, kind, name, operation in acls:
        own_name = re.sub("^(asr|GROUP)", deployment.group, name)
        pattern = "PREFIXED" if name.endswith(".") else "LITERAL"
        resource = (kind.replace(" ", "_"), own_name, pattern)
        operation = operation.replace("DescribeConfigs", "DESCRIBE_CONFIGS")
        bindings.append(AclBinding(*resource, f"User:{command}", "*", operation, "ALLOW"))
    for future in deployment.admin.create_acls(bindings).values():
        future.result()


def test_the_listed_acls_are_enough_and_a_missing_one_is_named(secure, tmp_path):
    with Deployment(secure.address, tmp_path) as deployment:
        env = {
            command: deployment.env | environment(secure, "PLAIN") | {"JUDOU_SASL_USERNAME": command}
            for command in ("serve", "send", "tail")
        }
        assert "no ACL allows the use of the topic" in judou("tail", env=env["tail"]).stderr
        for operation, cause in [
            ("Create", "no ACL allows Create"),
            ("DescribeConfigs", "no ACL allows DescribeConfigs"),
        ]:
            allow(deployment, [acl for acl in listed_acls() if acl[-1] not in (operation, "DescribeConfigs")])
            assert cause in deployment.worker(env=env["serve"]).refusal()
        allow(deployment, listed_acls())
        worker = deployment.worker("--drafts", env=env["serve"]).ready()
        deployment.send_raw(b"bad", b"")
        segments = '{"session_id": "a", "text": "你好"}\n{"session_id": "b", "text": "再见", "end": true}'
        assert judou("send", input=segments, env=env["send"]).returncode == 0
        assert len(parse_lines(judou("tail", "--count", "1", env=env["tail"]).stdout)) == 1
        assert deployment.subscribe("rejected").until_count(1) and deployment.subscribe("drafts").until_count(1)
        assert worker.stop() == 0 and "WARNING" not in worker.output()
