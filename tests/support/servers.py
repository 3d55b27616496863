"""Real servers that a test starts on loopback, and ends."""

import getpass
import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import ExitStack, contextmanager

import pytest

SLURM_CONF = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,requeue_delay=1
ReturnToService=2
KillWait=2
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=main Nodes=node Default=YES
PartitionName=long Nodes=node
"""


def program(name, setting=""):
    """Where SELFOTHER_TEST_SERVERS is set, as in CI, a missing server is a failure and no reason to skip."""
    if found := os.environ.get(setting) or shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
        return found
    return (pytest.fail if os.environ.get("SELFOTHER_TEST_SERVERS") else pytest.skip)(f"{name} is not installed")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.05)
    return found


@contextmanager
def running(command, log):
    with log.open("w") as stream:
        process = subprocess.Popen(list(map(str, command)), stdout=stream, stderr=stream)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.split()


@contextmanager
def slurm(folder):
    daemons = [[program("slurmctld"), "-D", "-c"], [program("slurmd"), "-D", "-N", "node"]]
    if socket.gethostbyname(host := socket.gethostname()).partition(".")[0] != "127":
        host = "localhost"
    ports = {"controller": free_port(), "node": free_port()}
    (folder / "spool").mkdir()
    (folder / "slurm.conf").write_text(SLURM_CONF.format(host=host, user=getpass.getuser(), folder=folder, **ports))
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        for number, command in enumerate(daemons):
            stack.enter_context(running(command, folder / f"{number}.log"))
        until(lambda: output("sinfo", "--noheader", "--format=%t") == ["idle"], 40)
        yield
        output("scancel", "--user", getpass.getuser())
        until(lambda: not output("squeue", "--noheader"))


@contextmanager
def llama_server(folder, *options):
    port = free_port()
    command = [program("llama-server", "SELFOTHER_LLAMA_SERVER"), "--host", "127.0.0.1", "--port", port, *options]

    def ready():
        assert process.poll() is None, (folder / "server.log").read_text()
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/health")
        except OSError:
            return False

    with running(command, folder / "server.log") as process:
        until(ready).close()
        yield f"http://127.0.0.1:{port}/v1"
