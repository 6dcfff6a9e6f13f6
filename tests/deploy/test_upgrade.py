"""Upgrades the real Piper under Podman and Docker. After a failure the old engine must work.

test_rollback.py covers the details, with the stand-in engine.
"""

import pytest

from hosts import SOURCE

from .proof import prove
from .service import Service
from .test_piper import IMAGE, VOICE

pytestmark = pytest.mark.xdist_group("status")

START = "--start --max-rtf 1000"
SPEAKS_AGAIN = "The previous engine is running, and speaks.\n"
CRASHING, NOISY, MOVING = (f"localhost/piper:{tag}" for tag in ("crashing", "noisy", "moving"))
BREAKAGES = {CRASHING: "s/-m wyoming_piper/-m no_such_module/",
             NOISY: "s,-m wyoming_piper,/usr/src/noise.py,"}
# Makes the host look idle, because verify does not fail a slow engine on a busy host.
LOOK_IDLE = """
echo 0 0 0 1/1 1 >/run/loadavg; mount --bind /run/loadavg /proc/loadavg
[ ! -d /proc/pressure ] || mount -t tmpfs tmpfs /proc/pressure
"""


def generate(piper, image, *options):
    piper.generate("--engine", "piper", "--model", f"/home/tts/{VOICE}", "--image", image, *options)


def image_id(piper, name):
    return piper.run(f"{piper.runtime} image inspect --format '{{{{.Id}}}}' {name}").stdout.strip()


def assert_speaking(piper):
    prove(piper.machine, "--runs 1", piper.owner)


@pytest.fixture(scope="module", params=["podman", "docker"])
def piper(request, piper_machine):
    piper = Service(piper_machine, request.param)
    piper_machine.put(SOURCE / "tests/deploy/piper/noise.py", "/srv/broken/noise.py")
    for tag, edit in BREAKAGES.items():
        piper.run(f"cat | {piper.runtime} build --network none --tag {tag} --file - /srv/broken",
                  input=f"FROM {IMAGE}\nCOPY noise.py .\nRUN sed -i '{edit}' *.sh\n".encode())
    piper.run(f"{piper.runtime} tag {IMAGE} {MOVING}")
    generate(piper, MOVING)
    piper.install(START)
    yield piper
    piper.remove()
    assert not piper.files()


def test_a_missing_tag_does_not_interrupt_the_old_engine(piper):
    before = piper.invocation(), piper.files()
    generate(piper, "localhost/piper:missing")

    assert "Cannot pull the image localhost/piper:missing" in piper.install(START, status=1)
    assert (piper.invocation(), piper.files()) == before
    assert_speaking(piper)


def test_an_image_that_crashes_is_rolled_back(piper):
    before = piper.files()
    generate(piper, CRASHING)
    said = piper.install(START, status=1)

    assert "No module named no_such_module" in said and said.endswith(SPEAKS_AGAIN)
    assert piper.files() == before
    assert_speaking(piper)


def test_noise_under_the_same_tag_is_rolled_back_by_id_until_the_tag_is_good_again(piper):
    generate(piper, MOVING)
    before = piper.files()
    piper.run(f"{piper.runtime} tag {NOISY} {MOVING}")
    said = piper.install(START, status=1)

    assert "noise" in said and said.endswith(SPEAKS_AGAIN)
    assert image_id(piper, IMAGE) in piper.run(f"cat {piper.definition}").stdout
    assert image_id(piper, MOVING) == image_id(piper, NOISY)
    assert_speaking(piper)

    piper.run(f"{piper.runtime} tag {IMAGE} {MOVING}")
    assert "Restarting" in piper.install(START)
    assert piper.files() == before


def test_an_engine_that_is_only_too_slow_stays(piper):
    generate(piper, MOVING, "--env", "UPGRADED=yes")
    piper.machine.run(LOOK_IDLE)
    try:
        said = piper.install("--start --max-rtf 0.00001", status=4)
    finally:
        piper.machine.run("umount /proc/loadavg; umount --quiet /proc/pressure || true")

    assert "too slow" in said and "--max-rtf" in said and ".previous" not in piper.files()
    assert "UPGRADED" in piper.run(f"{piper.runtime} inspect $({piper.runtime} ps -q)").stdout
