"""A stand-in for the gphoto2 module, for the faults and makes that libgphoto2's virtual camera lacks."""

import copy
import sys
import types
from collections import deque
from types import SimpleNamespace

TIMEOUT, FILE_ADDED, UNKNOWN = 1, 2, 0
JPEG = b"\xff\xd8\xff a JPEG"
HEIF = b"\0\0\0\x18ftypheix"
FREE_SPACE_TOLD = 1 << 7
BUILT_IN, REMOVABLE = 3, 4
CARD = "/store_00010001/DCIM/100MEDIA"

_NIKON_BALANCE = ["Automatic", "Daylight"]
# Each setting starts at its first choice, which is the one that spoils a set where there is such a one.
MAKES = {
    "Canon EOS 6D": {
        "iso": ["Auto", "100", "400"],
        "aperture": ["4", "8"],
        "shutterspeed": ["auto", "1/30", "1/60"],
        "imageformat": ["Large Fine JPEG", "RAW + Large Fine JPEG", "RAW"],
        "whitebalance": ["Auto", "Daylight"],
        "focusmode": ["One Shot", "Manual"],
        "autoexposuremode": ["AV", "Manual"],
        "capturetarget": ["Internal RAM", "Memory card"],
    },
    "Nikon DSC D850": {
        "iso": ["400", "100"],
        "autoiso": ["On", "Off"],
        "f-number": ["f/4", "f/8"],
        "shutterspeed": ["0.7692s", "0.0333s", "0.0166s"],
        "imagequality": ["JPEG Fine", "NEF+Fine", "NEF (Raw)"],
        "whitebalance": _NIKON_BALANCE,
        "focusmode": ["AF-S", "Manual"],
        "expprogram": ["A", "M"],
        "capturetarget": ["Internal RAM", "Memory card"],
    },
    "Sony Alpha-A7 III (PC Control)": {
        "iso": ["Auto ISO", "100", "400"],
        "f-number": ["f/4", "f/8"],
        "shutterspeed": ["4/10", "1/4", "1/8", "1/15", "1/30", "1/60"],
        "imagequality": ["Fine", "RAW+JPEG", "RAW"],
        "whitebalance": _NIKON_BALANCE,
        "focusmode": ["DMF", "Manual"],
        "expprogram": ["A", "M"],
        "capturetarget": ["sdram", "card", "card+sdram"],
    },
    "Fuji Fujifilm X-T3": {
        "iso": ["400", "100"],
        "aperture": ["4", "8"],
        "shutterspeed": ["bulb", "8m", "1/30", "1/50", "1/60"],
        "imageformat": ["JPEG Fine", "RAW"],
        "whitebalance": _NIKON_BALANCE,
        "focusmode": ["Single-Servo AF", "Manual"],
        "expprogram": ["A", "M"],
    },
}

# Recent bodies, abridged from their listings in libgphoto2's camlibs/ptp2/cameras. Each setting starts
# at the listing's value. The listings of the Nikons predate libgphoto2 2.5.34, and lack Nikon's own settings.
_Z_FORMATS = ["JPEG Basic", "JPEG Fine", "NEF (Raw)", "NEF+Basic", "NEF+Fine", "Unknown value 0008"]
_Z_SHARED = {"controlmode": ["0", "1"], "capturetarget": ["Internal RAM", "Memory card"]}
RECENT = {
    "Canon EOS R6 Mark III": {
        "iso": ["Auto", "100", "400"],
        "aperture": ["2.8", "8"],
        "shutterspeed": ["1/30", "10.3", "0.3", "1/60"],
        "imageformat": ["RAW", "Large Fine JPEG", "cRAW + Large Fine JPEG", "cRAW"],
        "whitebalance": ["Auto", "AWB White", "Daylight"],
        "focusmode": ["AI Servo", "One Shot", "AI Focus"],
        "autoexposuremode": ["Manual", "P", "AV", "Fv"],
        "drivemode": ["Super high speed continuous shooting", "Single", "Timer 2 sec"],
        "capturetarget": ["Internal RAM", "Memory card"],
    },
    "Nikon Z9": _Z_SHARED | {
        "iso": ["64", "100"],
        "f-number": ["f/1.4", "f/8"],
        "shutterspeed": ["0.0040s"],
        "imagequality": ["Unknown value 000d", *_Z_FORMATS],
        "whitebalance": _NIKON_BALANCE,
        "focusmode": ["Unknown value 8013", "Manual", "AF-S"],
        "expprogram": ["M", "P", "A", "S"],
        "capturemode": ["Single Shot", "Burst"],
    },
    "Nikon Zf": _Z_SHARED | {
        "iso": ["100", "400"],
        "f-number": ["f/2.8", "f/8"],
        "shutterspeed": ["0.0005s"],
        "imagequality": ["NEF+Fine", *_Z_FORMATS],
        "whitebalance": ["Natural light auto", *_NIKON_BALANCE],
        "focusmode": ["Manual", "AF-S"],
        "expprogram": ["M", "P", "A", "S"],
        "capturemode": ["Continuous Low Speed", "Single Shot"],
    },
    "Nikon Z6 III": _Z_SHARED | {
        "iso": ["5000", "100"],
        "f-number": ["f/0"],
        "shutterspeed": ["0.6250s"],
        "imagequality": ["NEF+Basic", *_Z_FORMATS],
        "whitebalance": ["Daylight", "Automatic"],
        "focusmode": ["Manual", "AF-S"],
        "expprogram": ["U1", "M", "P", "A", "S"],
        "capturemode": ["Continuous Low Speed", "Single Shot"],
    },
}  # fmt: skip
READ_ONLY = {
    "Nikon Z9": {"shutterspeed", "imagequality", "focusmode", "capturemode"},
    "Nikon Zf": {"shutterspeed", "focusmode", "expprogram"},
    "Nikon Z6 III": {"shutterspeed", "f-number", "focusmode", "expprogram"},
}


class GPhoto2Error(Exception):
    def __init__(self, code):
        super().__init__(f"[{code}] fake")
        self.code = code


class Clock:
    """Stands in for the time module, so that waiting costs nothing."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class Body:
    """The camera itself, which outlives its connections."""

    def __init__(self, model, clock):
        self.model, self.port, self.clock = model, "usb:001,004", clock
        self.choices = copy.deepcopy((MAKES | RECENT)[model])
        self.values = {key: choices[0] for key, choices in self.choices.items()}
        self.read_only, self.ignored = set(READ_ONLY.get(model, ())), set()
        self.walking = {}  # Settings on their way to a value, a step for each reading.
        self.steps_slowly = False
        self.can_capture = True
        self.plugged_in = True
        self.others = []
        self.faults = {}  # By method, the error codes of its next calls; None lets one pass.
        self.events = deque()
        self.idle_event = TIMEOUT
        self.event_seconds = 0.01
        self.capture_seconds = 0.0
        self.files = {}
        self.folder = "/"
        self.handles = []
        self.shots = 0
        self.expose = lambda: [("raw", b"RAW %d" % self.shots)]

    def add(self, name, content, folder=None):
        path = SimpleNamespace(folder=folder or self.folder, name=name)
        self.files[path.folder, name] = content
        return path

    def announce(self, name, content, folder=None):
        self.events.append((FILE_ADDED, self.add(name, content, folder)))


class CameraFile:
    """Like the real one, its data is wiped when it is released."""

    def __init__(self, content):
        self.memory = bytearray(content)

    def get_data_and_size(self):
        return memoryview(self.memory)

    def __del__(self):
        self.memory[:] = bytes(len(self.memory))


class Widget:
    def __init__(self, body, key):
        self.value = body.values[key]
        self.get_type = lambda: 5
        self.get_choices = lambda: iter(body.choices[key])
        self.get_readonly = lambda: key in body.read_only

    def get_value(self):
        return self.value

    def set_value(self, value):
        assert isinstance(value, str), "settings are never set by index"
        self.value = value


class Handle:
    def __init__(self, body):
        self.body, self.dead, self.opened = body, False, False
        body.handles.append(self)

    def _call(self, method):
        faults = self.body.faults.get(method)
        code = -52 if self.dead or not self.body.plugged_in else faults.pop(0) if faults else None
        self.dead = code == -52
        if code:
            raise GPhoto2Error(code)

    def set_port_info(self, port):
        assert port == self.body.port

    def set_abilities(self, model):
        assert model == self.body.model

    def init(self):
        assert not self.opened, "a second init corrupts the heap"
        self.opened = True
        self._call("init")

    def exit(self):
        self._call("exit")

    def get_abilities(self):
        return SimpleNamespace(operations=int(self.body.can_capture))

    def get_storageinfo(self):
        free = self.body.values.get("free", 8_000_000)
        told, kind = (
            0 if free is None else FREE_SPACE_TOLD,
            BUILT_IN if "Fuji" in self.body.model else REMOVABLE,
        )
        return [SimpleNamespace(fields=told, type=kind, freekbytes=free or 0)]

    def get_single_config(self, key):
        self._call("get_single_config")
        if key not in self.body.values:
            raise GPhoto2Error(-2)
        if self.body.walking.get(key):
            self.body.values[key] = self.body.walking[key].pop(0)
        return Widget(self.body, key)

    def set_single_config(self, key, widget):
        self._call("set_single_config")
        body, choices = self.body, self.body.choices[key]
        if key in body.read_only or widget.value not in choices:
            raise GPhoto2Error(-2)
        if body.steps_slowly:
            start, end = choices.index(body.values[key]), choices.index(widget.value)
            steps = choices[start : end + 1] if start < end else choices[end : start + 1][::-1]
            body.walking[key] = [step for step in steps for _ in range(3)]
        elif key not in body.ignored:
            body.values[key] = widget.value

    def capture(self, kind):
        self.body.clock.sleep(self.body.capture_seconds)
        self._call("capture")
        self.body.shots += 1
        (suffix, content), *others = self.body.expose()
        for number, (other_suffix, other) in enumerate(others, 1):
            self.body.events.append((UNKNOWN, "PTP Property d102 changed"))
            self.body.announce(f"capt{number:04}.{other_suffix}", other)
        return self.body.add(f"capt0000.{suffix}", content)

    def wait_for_event(self, timeout):
        self._call("wait_for_event")
        self.body.clock.sleep(self.body.event_seconds)
        return self.body.events.popleft() if self.body.events else (self.body.idle_event, None)

    def file_get(self, folder, name, kind):
        self._call("file_get")
        return CameraFile(self.body.files[folder, name])

    def file_delete(self, folder, name):
        self._call("file_delete")
        del self.body.files[folder, name]


class Catalogue:
    """The lists of ports and of models."""

    def load(self):
        pass

    def __getitem__(self, name):
        return name

    lookup_path = lookup_model = __getitem__


def module_for(body):
    def camera():
        return Handle(body)

    def autodetect():
        found = [(body.model, body.port)] * body.plugged_in + body.others
        return SimpleNamespace(items=lambda: found)

    camera.autodetect = autodetect
    module = types.ModuleType("gphoto2")
    vars(module).update(
        __version__="fake",
        Camera=camera,
        GPhoto2Error=GPhoto2Error,
        PortInfoList=Catalogue,
        CameraAbilitiesList=Catalogue,
        GP_EVENT_TIMEOUT=TIMEOUT,
        GP_EVENT_FILE_ADDED=FILE_ADDED,
        GP_WIDGET_RADIO=5,
        GP_WIDGET_MENU=6,
        GP_CAPTURE_IMAGE=0,
        GP_FILE_TYPE_NORMAL=1,
        GP_OPERATION_CAPTURE_IMAGE=1,
        GP_STORAGEINFO_ST_FIXED_RAM=BUILT_IN,
        GP_STORAGEINFO_FREESPACEKBYTES=FREE_SPACE_TOLD,
    )
    return module


def plug_in(monkeypatch, model="Canon EOS 6D"):
    """Make `import gphoto2` find a fake with this camera, and make waiting for it free."""
    body = Body(model, Clock())
    monkeypatch.setitem(sys.modules, "gphoto2", module_for(body))
    monkeypatch.delenv("VCAMERADIR", raising=False)
    for user in ("device", "lock"):
        monkeypatch.setattr(f"capture.camera.{user}.time", body.clock)
    return body
