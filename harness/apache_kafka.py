"""A real Apache Kafka on loopback: one KRaft node or several, run from jars that Maven resolves into .cache/."""

import os
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from confluent_kafka.admin import AdminClient

from harness.commands import wait_for

VERSION = "4.4.0"
JARS = Path(__file__).parents[1] / ".cache" / f"kafka-{VERSION}"
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>judou</groupId><artifactId>test-broker</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>%s</version></dependency>
  </dependencies>
</project>
"""


def missing_tools():
    """Why the broker cannot run here, or None."""
    if absent := [tool for tool in ("java", "mvn") if not shutil.which(tool)]:
        return f"Apache Kafka needs Java 25 and Maven, and {' and '.join(absent)} is not on the PATH"
    found = subprocess.run(["java", "--version"], capture_output=True, text=True).stdout.split()
    if len(found) < 2 or int(found[1].split(".")[0].split("-")[0]) < 25:
        return "Apache Kafka needs Java 25 or later"
    return None


def fetch_jars():
    if not (JARS / "complete").exists():
        JARS.mkdir(parents=True, exist_ok=True)
        (JARS / "pom.xml").write_text(POM % VERSION)
        subprocess.run(["mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory=."], cwd=JARS, check=True)
        (JARS / "complete").touch()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def client_options(address):
    """For librdkafka, which by default takes minutes to leave a broker that hangs."""
    return {
        "bootstrap.servers": address,
        "log_level": 0,
        "reconnect.backoff.max.ms": 500,
        "socket.timeout.ms": 3000,
        "socket.connection.setup.timeout.ms": 3000,
        "topic.metadata.refresh.interval.ms": 1000,
        "metadata.max.age.ms": 900_000,
    }


class Node:
    """A broker that is also a controller. `ports` has each listener's port."""

    def __init__(self, folder, number, protocols, collector):
        self._collector = collector
        self.folder, self.number, self._protocols = folder, number, protocols
        self.ports = {name: free_port() for name in protocols}
        self.address = f"127.0.0.1:{self.ports['PLAIN']}"
        self.process = None
        self._config, self._log = folder / f"broker-{number}.properties", folder / f"broker-{number}.log"

    def format(self, config, arguments):
        listed = {name: f"{name}://127.0.0.1:{port}" for name, port in self.ports.items()}
        urls = ",".join(listed.values())
        if "ASTRAY" in listed:  # this listener advertises a port where nothing listens
            listed["ASTRAY"] = f"ASTRAY://127.0.0.1:{free_port()}"
        properties = {
            "process.roles": "broker,controller",
            "node.id": self.number,
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAIN",
            "listeners": urls,
            "advertised.listeners": ",".join(listed.values()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in self._protocols.items()),
            "log.dirs": self.folder / f"data-{self.number}",
            **config,
        }
        self._config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
        storage = ["kafka.tools.StorageTool", "format", "-t", "anVkb3UtdGVzdC1rYWZrYQ", "-c", self._config]
        subprocess.run(self._java(*storage, *arguments), check=True, capture_output=True)

    def _java(self, *arguments):
        """Classes in the folder are found too, for plug-ins."""
        small = ["-Xmx512m", f"-XX:+Use{self._collector}GC", "-XX:TieredStopAtLevel=1"]
        return ["java", *small, "-cp", os.pathsep.join([str(JARS / "*"), str(self.folder)]), *arguments]

    def start(self):
        with self._log.open("a") as log:
            self.process = subprocess.Popen(self._java("kafka.Kafka", self._config), stdout=log, stderr=log)

    def is_listening(self):
        assert self.process.poll() is None, "Kafka did not start:\n" + self._log.read_text()[-3000:]
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.ports["PLAIN"])) == 0

    def stop(self):
        self.process.terminate()
        self.process.wait(120)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


class ApacheKafka:
    """`listeners` maps more listeners' names to their protocols. Kafka's own timeouts are left as they are."""

    def __init__(self, folder, listeners=None, config=None, format_arguments=(), *, nodes=1, collector="Serial"):
        fetch_jars()
        self.folder = Path(folder)
        protocols = {"PLAIN": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.nodes = [Node(self.folder, number, protocols, collector) for number in range(1, nodes + 1)]
        self.address = ",".join(node.address for node in self.nodes)
        voters = (f"{node.number}@127.0.0.1:{node.ports['CONTROLLER']}" for node in self.nodes)
        majority = nodes // 2 + 1
        common = {
            "controller.quorum.voters": ",".join(voters),
            "default.replication.factor": nodes,
            "min.insync.replicas": majority,
            "offsets.topic.replication.factor": nodes,
            "offsets.topic.num.partitions": 3,
            "transaction.state.log.replication.factor": nodes,
            "transaction.state.log.min.isr": majority,
            "transaction.state.log.num.partitions": 3,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 2**25,
            **(config or {}),
        }
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda node: node.format(common, format_arguments), self.nodes))

    def heal(self):
        """Wake or start every node, and wait until each holds all that it should."""
        for node in self.nodes:
            if node.process is None or node.process.poll() is not None:
                node.start()
            node.thaw()
        wait_for(lambda: all(node.is_listening() for node in self.nodes), 180, "Kafka to listen")
        admin = AdminClient(client_options(self.address))

        def is_whole():
            cluster = admin.list_topics(timeout=60)
            partitions = [partition for topic in cluster.topics.values() for partition in topic.partitions.values()]
            return len(cluster.brokers) == len(self.nodes) and all(len(p.isrs) == len(p.replicas) for p in partitions)

        wait_for(is_whole, 180, "every replica to be in sync", every=0.2)

    def __enter__(self):
        try:
            self.heal()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()
