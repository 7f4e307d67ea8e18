"""What the DNG specification lets a file hold. The files are made without the code under test."""

import struct

import cv2
import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile

from tests.unshade.files.pictures import lit, ramp
from unshade import UnshadeError
from unshade.files import probe, read_header, read_image, read_photo
from unshade.image.resize import shrink

WIDTH, HEIGHT = 96, 64
LIGHT = ramp(WIDTH, HEIGHT)
INSIDE = np.s_[2:-2, 2:-2]
BAYER = np.array([[0, 1], [1, 2]])
X_TRANS = np.array(
    [list(map(int, row)) for row in ("110112", "112110", "201021", "112110", "110112", "021201")]
)
LINEAR_RAW = {"photometric": 34892, "planarconfig": "contig"}
JPEG_XL = {"compression": 52546, "compressionargs": {"lossless": True, "effort": 1}}
CAMERA_FROM_XYZ = np.array([[0.70, -0.10, -0.08], [-0.45, 1.25, 0.22], [-0.08, 0.19, 0.62]])
XYZ_FROM_SRGB = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def sites(light, pattern=BAYER):
    y, x = np.indices(light.shape[:2])
    return light[y, x, pattern[y % len(pattern), x % len(pattern)]]


def counts(values, white=65535):
    return np.rint(values * white).astype("u2")


def fractions(values):
    return (
        "2i",
        np.size(values),
        [part for value in np.ravel(values) for part in (round(value * 10000), 10000)],
    )


def opcodes(*listed, flags=0):
    content = b"".join(struct.pack(">4I", code, 0x01030000, flags, len(body)) + body for code, body in listed)
    return 7, 4 + len(content), struct.pack(">I", len(listed)) + content


def gain_map(gains, top=0, left=0, step=1, planes=1):
    rows, columns = gains.shape[:2]
    area = struct.pack(">8I", top, left, HEIGHT, WIDTH, 0, planes, step, step)
    grid = struct.pack(">2I4dI", rows, columns, 1 / (rows - 1), 1 / (columns - 1), 0, 0, planes)
    return 9, area + grid + gains.astype(">f4").tobytes()


def squared_radius(rows=HEIGHT, columns=WIDTH, inset=0.5):
    """1 at the corners."""
    y, x = np.meshgrid(
        np.linspace(inset, HEIGHT - inset, rows), np.linspace(inset, WIDTH - inset, columns), indexing="ij"
    )
    return ((x - WIDTH / 2) ** 2 + (y - HEIGHT / 2) ** 2) / ((WIDTH / 2) ** 2 + (HEIGHT / 2) ** 2)


@pytest.fixture
def dng(tmp_path):
    """With no colour matrix, the sensor's colours are sRGB's."""

    def write(data, pattern=BAYER, *, tags=None, **options):
        every = {50706: ("B", 4, (1, 7, 0, 0))}
        if "photometric" not in options:
            every |= {33421: ("H", 2, pattern.shape), 33422: ("B", pattern.size, pattern.ravel().tolist())}
        every |= {
            tifffile.TIFF.TAGS[name] if isinstance(name, str) else name: tag
            for name, tag in (tags or {}).items()
        }
        extra = [(code, *tag) for code, tag in every.items()]
        tifffile.imwrite(
            tmp_path / "a.dng", data, extratags=extra, metadata=None, **{"photometric": "cfa", **options}
        )
        return tmp_path / "a.dng"

    return write


def assert_shows(path, expected, within=1e-3, **options):
    photo = read_photo(path, **options)
    assert photo.pixels.shape == expected.shape and photo.info == probe(path, **options)
    assert read_header(path, **options).stored_size == expected.shape[1::-1]
    np.testing.assert_allclose(photo.pixels[INSIDE], expected[INSIDE], atol=within)
    small = read_photo(path, long_side=20, **options)
    assert small.clipped.shape == small.pixels.shape[:2]
    np.testing.assert_allclose(small.pixels[INSIDE], shrink(expected, 20)[INSIDE], atol=max(within, 0.01))


@pytest.mark.parametrize("legacy", [False, True])
def test_a_phones_lens_shading_is_undone(dng, legacy):
    falloff = np.array([2.0, 1.4, 1.2])
    maps = [
        gain_map(1 + falloff[colour] * squared_radius(17, 17, 0), *at, step=2)
        for at, colour in np.ndenumerate(BAYER)
    ]
    data = counts(sites(LIGHT / (1 + falloff * squared_radius()[..., None])))
    assert_shows(dng(data, tags={"OpcodeList2": opcodes(*maps, flags=1)}), LIGHT, 0.004, legacy=legacy)


@pytest.mark.parametrize(
    "opcode",
    [
        gain_map((1 + squared_radius(17, 17, 0))[..., None].repeat(3, axis=2), planes=3),
        (3, struct.pack(">7d", 1, 0, 0, 0, 0, 0.5, 0.5)),
    ],
    ids=["GainMap", "FixVignetteRadial"],
)
def test_a_drones_vignette_is_undone_after_demosaicing(dng, opcode):
    data = counts(sites(LIGHT / (1 + squared_radius()[..., None])))
    assert_shows(dng(data, tags={"OpcodeList3": opcodes(opcode)}), LIGHT, 0.004)


def test_a_gain_does_not_make_pixels_count_as_clipped(dng):
    light = LIGHT.copy()
    light[8:24, 8:24] = 1
    photo = read_photo(dng(counts(sites(light)), tags={"OpcodeList2": opcodes(gain_map(np.full((2, 2), 3)))}))
    assert photo.clipped[8:24, 8:24].all() and photo.clipped.sum() == 18 * 18
    np.testing.assert_allclose(photo.pixels[30:-2, 2:-2], 3 * light[30:-2, 2:-2], atol=1e-3)


def test_distortion_is_undone_as_the_specification_says_but_not_in_an_old_store(dng):
    radial, (t0, t1), centre = (0.95, -0.06, 0.02, -0.01), (0.004, -0.006), np.array([0.45, 0.52])
    warp = 1, struct.pack(">I8d", 1, *radial, t0, t1, *centre)
    (cx, cy), reach = centre * (WIDTH, HEIGHT) - 0.5, np.hypot(0.55 * WIDTH, 0.52 * HEIGHT)
    x, y = np.meshgrid((np.arange(WIDTH) - cx) / reach, (np.arange(HEIGHT) - cy) / reach)
    r2 = x * x + y * y
    factor = np.polyval(radial[::-1], r2)
    across = cx + reach * (factor * x + t0 * 2 * x * y + t1 * (r2 + 2 * x * x))
    down = cy + reach * (factor * y + t1 * 2 * x * y + t0 * (r2 + 2 * y * y))
    path = dng(counts(sites(LIGHT)), tags={"OpcodeList3": opcodes(warp)})
    assert_shows(path, cv2.remap(LIGHT, across.astype("f4"), down.astype("f4"), cv2.INTER_LINEAR))
    assert_shows(path, LIGHT, legacy=True)


def test_bad_pixels_are_filled_in(dng):
    data = counts(sites(LIGHT))
    data[10, 11], data[20, 31], data[:, 40] = 0, 60000, 9
    listed = struct.pack(">9I", 0, 1, 1, 20, 31, 0, 40, HEIGHT, 41)
    assert_shows(dng(data, tags={"OpcodeList1": opcodes((4, bytes(8)), (5, listed))}), LIGHT)


def test_an_opcode_that_cannot_be_applied_is_named_unless_it_is_optional(dng):
    fisheye, data = (2, bytes(52)), counts(sites(LIGHT))
    assert_shows(dng(data, tags={"OpcodeList3": opcodes(fisheye, flags=1)}), LIGHT)
    path = dng(data, tags={"OpcodeList3": opcodes(fisheye)})
    with pytest.raises(UnshadeError, match="opcode WarpFisheye"):
        read_image(path)
    assert_shows(path, LIGHT, legacy=True)


@pytest.mark.parametrize(
    "tags", [{}, {"OpcodeList2": opcodes(gain_map(np.ones((2, 2))))}], ids=["LibRaw", "own"]
)
def test_the_crop_is_an_editors_but_not_in_an_old_store(dng, tags):
    data = np.pad(counts(sites(LIGHT)), ((2, 0), (4, 2)))
    tags = tags | {"ActiveArea": ("H", 4, (2, 4, 66, 100)), "DefaultCropOrigin": fractions((7, 3))}
    tags |= {"DefaultCropSize": ("H", 2, (80, 56))}
    path = dng(data, tags=tags)
    assert_shows(path, LIGHT[3:59, 7:87])
    assert_shows(path, LIGHT, legacy=True)
    assert_shows(
        dng(data, tags=tags | {"DefaultUserCrop": fractions((0.125, 0, 0.875, 1))}), LIGHT[10:52, 7:87]
    )


@pytest.mark.parametrize(("level", "noise"), [(0.963, 0), (0.963, 0.004), (0.82, 0.004)])
@pytest.mark.parametrize("long_side", [None, 24])
def test_a_sensor_that_saturates_below_its_white_is_masked_and_stays_neutral(dng, level, noise, long_side):
    light = cv2.resize(np.array([[1.3], [1.3], [0.3], [0.3]]), (192, 128))[..., None] * (0.5, 1, 0.7)
    data = sites(light) + np.random.default_rng(0).normal(0, noise, (128, 192))
    tags = {"WhiteLevel": ("H", 1, 16383), "AsShotNeutral": fractions((0.5, 1, 0.7))}
    photo = read_photo(dng(counts(np.minimum(data, level), 16383), tags=tags), long_side=long_side)
    quarter = len(photo.pixels) // 4
    assert photo.clipped[:quarter].all() and not photo.clipped[-quarter:].any()
    np.testing.assert_allclose(photo.pixels[:quarter].mean(axis=(0, 1)), 1.3, rtol=0.02)


@pytest.mark.parametrize(("noise", "step"), [(0, 1), (0.002, 1), (0.005, 32)])
def test_a_bright_even_wall_is_not_taken_for_saturation(dng, noise, step):
    data = counts(np.random.default_rng(0).normal(0.9, noise, (128, 192)), 16383 / step) * step
    assert not read_photo(dng(data, tags={"WhiteLevel": ("H", 1, 16383)})).clipped.any()


def test_jpeg_xl_with_a_curve_or_with_interleaved_sites(dng):
    squaring = 8, struct.pack(">9I3d", 0, 0, HEIGHT, WIDTH, 0, 3, 1, 1, 2, 0, 0, 1)
    assert_shows(
        dng(counts(LIGHT**0.5), tags={"OpcodeList2": opcodes(squaring)}, **LINEAR_RAW, **JPEG_XL), LIGHT
    )
    data = counts(sites(LIGHT))
    quarters = np.block([[data[row::2, column::2] for column in (0, 1)] for row in (0, 1)])
    assert_shows(
        dng(quarters, tags={"RowInterleaveFactor": ("H", 1, 2), 52547: ("H", 1, 2)}, **JPEG_XL), LIGHT
    )


def test_lossless_jpeg_with_a_table_and_opcodes(dng):
    table = counts(np.linspace(0, 1, 4096) ** 2)
    tile = imagecodecs.jpeg8_encode(counts(sites(LIGHT) ** 0.5, 4095), lossless=True, bitspersample=16)
    tags = {"LinearizationTable": ("H", 4096, table), "WhiteLevel": ("H", 1, 65535)}
    tags |= {"OpcodeList2": opcodes(gain_map(np.full((2, 2), 2)))}
    layout = {"shape": (HEIGHT, WIDTH), "dtype": "u2", "tile": (HEIGHT, WIDTH), "compression": 7}
    assert_shows(dng(iter([tile]), tags=tags, **layout), 2 * LIGHT)


def test_floats_keep_their_scale_and_range(dng):
    light = LIGHT * np.geomspace(1e-5, 40, WIDTH, dtype="f4")[:, None]
    photo = read_photo(dng(light, compression="zlib", **LINEAR_RAW))
    np.testing.assert_allclose(photo.pixels, light, rtol=1e-4)
    assert not photo.clipped.any()


def test_black_by_row_and_column_and_white_by_colour(dng):
    random = np.random.default_rng(0)
    light, white = ramp(32, 1100), np.array([30000, 40000, 50000])
    down, across = random.integers(0, 200, 1100), random.integers(0, 200, 32)
    black = 500 + down[:, None, None] + across[:, None]
    tags = {"BlackLevel": ("H", 3, (500,) * 3), "WhiteLevel": ("H", 3, white.tolist())}
    tags |= {"BlackLevelDeltaV": fractions(down), "BlackLevelDeltaH": fractions(across)}
    path = dng(counts(black + light * (white - black.max()), 1), tags=tags, **LINEAR_RAW)
    np.testing.assert_allclose(read_image(path), light, atol=1e-4)


def test_x_trans_and_tall_pictures_are_demosaiced_without_seams(dng):
    light = ramp(WIDTH, 200)
    assert_shows(dng(counts(sites(light, X_TRANS)), X_TRANS), light, 0.007)


def test_our_demosaicing_is_libraws(dng):
    path = dng(counts(sites(lit(0, height=200))))
    with rawpy.imread(str(path)) as raw:
        plain = {"gamma": (1, 1), "no_auto_bright": True, "adjust_maximum_thr": 0.0, "user_wb": [1] * 4}
        theirs = raw.postprocess(
            demosaic_algorithm=rawpy.DemosaicAlgorithm.LINEAR,
            output_color=rawpy.ColorSpace.raw,
            output_bps=16,
            **plain,
        )
    np.testing.assert_allclose(read_image(path)[INSIDE], theirs[INSIDE] / 65535, atol=1e-4)


@pytest.mark.parametrize("white", ["AsShotNeutral", "AsShotWhiteXY"])
def test_colour_comes_from_the_daylight_calibration(dng, white):
    analogue, unit = np.diag([1.2, 1, 0.9]), np.diag([0.97, 1, 1.04])
    camera_from_srgb = analogue @ unit @ CAMERA_FROM_XYZ @ XYZ_FROM_SRGB
    camera_from_srgb /= camera_from_srgb[1].sum()
    tags = {"ColorMatrix1": fractions(CAMERA_FROM_XYZ), "CalibrationIlluminant1": ("H", 1, 21)}
    tags |= {"ColorMatrix2": fractions(np.eye(3)), "CalibrationIlluminant2": ("H", 1, 17)}
    tags |= {"CameraCalibration1": fractions(unit), "AnalogBalance": fractions(analogue.diagonal())}
    tags[white] = fractions(camera_from_srgb.sum(axis=1) if white == "AsShotNeutral" else (0.3127, 0.329))
    assert_shows(dng(counts(sites(LIGHT @ camera_from_srgb.T)), tags=tags), LIGHT)


def test_a_panoramas_empty_corners_are_not_valid(tmp_path):
    opaque = LIGHT[..., 0] > 0.3
    with tifffile.TiffWriter(tmp_path / "a.dng") as tiff:
        tiff.write(
            counts(LIGHT),
            subifds=1,
            extratags=[(50706, "B", 4, (1, 4, 0, 0))],
            metadata=None,
            **LINEAR_RAW,
            **JPEG_XL,
        )
        tiff.write(opaque * np.uint8(255), subfiletype=2, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.dng", mode="r+b") as tiff:
        tiff.pages.first.pages[0].tags["NewSubfileType"].overwrite(4)
    assert np.array_equal(read_photo(tmp_path / "a.dng").valid, opaque)


def test_a_finished_picture_in_a_dng_is_not_truly_linear(dng):
    assert not probe(dng(counts(LIGHT), tags={"ColorimetricReference": ("H", 1, 1)}, **LINEAR_RAW)).linear


@pytest.mark.parametrize(
    ("tags", "named"),
    [
        ({"DNGBackwardVersion": ("B", 4, (1, 8, 0, 0))}, r"DNG 1\.8"),
        ({"SubTileBlockSize": ("H", 2, (2, 2))}, "SubTileBlockSize"),
        ({"CFALayout": ("H", 1, 2)}, "staggered"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(dng, tags, named):
    with pytest.raises(UnshadeError, match=named):
        read_image(dng(counts(sites(LIGHT)), tags=tags, **JPEG_XL))
