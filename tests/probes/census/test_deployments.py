"""The census's list of installed generated units."""

from resource import RLIMIT_DATA, setrlimit

import pytest

from hosts import PLAIN_PROGRAM, Census, GiB, MiB

from hosts.machines import deploy, engine


def states(host, **options):
    return {(d["user"], d["unit"]): (d["running"], d["on_device"])
            for d in host.census(**options)["deployments"]}


def state(host, **options):
    (only,) = states(host, **options).values()
    return only


def test_root_sees_the_units_of_every_account(reference):
    reference.user("other", linger=False)
    for user in ("tts", "other", "root"):
        deploy(reference, reference.igpu, user)
    reference.write("/etc/containers/systemd/plex.container", "[Container]\nImage=plex\n")
    engine(reference, "other").open(reference.igpu, gtt=GiB)

    assert states(reference) == {("tts", "tts-engine.service"): (False, False),
                                 ("other", "tts-engine.service"): (True, True),
                                 (None, "tts-engine.service"): (False, False)}


def test_an_engine_that_only_opened_its_gpu_is_not_on_it(reference):
    deploy(reference, reference.igpu)
    engine(reference).open(reference.igpu, gtt=6 * MiB, vram=MiB)
    assert state(reference) == (True, False)


def test_an_engine_on_the_wrong_card_is_not_on_its_device(reference):
    deploy(reference, reference.igpu)
    reference.dgpu.tenant(engine(reference), vram=3 * GiB)
    assert state(reference) == (True, False)


@pytest.mark.parametrize("listed", [True, False])
def test_nvidia_must_list_the_process(reference, listed):
    deploy(reference, reference.dgpu)
    process = engine(reference)
    process.open(reference.dgpu)
    if listed:
        reference.dgpu.tenant(process, vram=3 * GiB)
    assert state(reference) == (True, listed)


@pytest.mark.parametrize("context", [True, False])
def test_an_npu_must_have_a_context(reference, context):
    deploy(reference, reference.npu)
    process = engine(reference)
    process.open(reference.npu)
    if context:
        reference.npu.context(process)
    assert state(reference) == (True, context)


def test_an_open_node_counts_where_the_driver_tells_no_more(host):
    npu = host.rknpu()
    deploy(host, npu, "root")
    engine(host, "root").open(npu)
    assert state(host) == (True, True)


def test_a_unit_whose_device_is_gone_keeps_its_address(reference):
    deploy(reference, reference.igpu)
    engine(reference)
    reference.remove(f"/sys/bus/pci/devices/{reference.igpu.id}")
    for node in ("card1", "renderD129"):
        reference.remove(f"/sys/class/drm/{node}")

    (deployment,) = reference.census()["deployments"]
    assert (deployment["device"], deployment["on_device"]) == (reference.igpu.id, False)


def test_processes_that_cannot_be_seen_leave_it_unknown(reference):
    deploy(reference, reference.igpu, "root")
    engine(reference, "root").open(reference.igpu, gtt=GiB)
    assert state(reference, user="tts") == (True, None)


def test_an_account_can_judge_its_own_engine(reference):
    deploy(reference, reference.igpu)
    engine(reference)
    assert state(reference, user="tts") == (True, False)


def test_drop_ins_count(reference):
    unit = reference.path(deploy(reference, reference.igpu, "root"))
    gate = unit.read_text().splitlines()[-1]
    unit.write_text("[Container]\nImage=mine\nServiceName=voice\n")
    reference.write("/etc/containers/systemd/tts-engine.container.d/gpu.conf",
                    f"[Service]\r\n{gate}\r\n")
    engine(reference, "root", "voice").open(reference.igpu, gtt=GiB)
    assert states(reference) == {(None, "voice.service"): (True, True)}


def test_root_reads_for_an_account_only_what_that_could(reference):
    path = deploy(reference, reference.igpu)
    reference.link(path, reference.write("/etc/secret", reference.read(path)))
    assert state(reference) == (False, False)

    reference.path("/etc/secret").chmod(0o600)
    assert states(reference) == {}


def test_an_accounts_huge_units_cost_root_little_and_hide_no_other_accounts(reference):
    reference.user("hoarder")
    for number in range(100):
        reference.write(f"/home/hoarder/.config/containers/systemd/{number}.container",
                        "[Container]\n" + "A=b\n" * 40_000)
    deploy(reference, reference.igpu)
    result = reference.run("census", "--json", "--skip", "vulkan", program=PLAIN_PROGRAM,
                           preexec_fn=lambda: setrlimit(RLIMIT_DATA, (64 * MiB, 64 * MiB)))

    assert [deployment["user"] for deployment in Census(result)["deployments"]] == ["tts"]
