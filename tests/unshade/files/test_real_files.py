import imagecodecs
import numpy as np
import pytest
import rawpy
from PIL import Image, ImageOps

from unshade import UnshadeError
from unshade.files import probe, read_image, read_photo
from unshade.files.colour_spaces import linear_profile
from unshade.image.resize import shrink

RAWS = ["RAW_CANON_G1.CRW", "RAW_KODAK_DC50_é.KDC", "canon_eos_6d.dng", "colorchart.dng"]


@pytest.mark.parametrize("name", RAWS)
def test_raw_colour_is_libraws_wherever_that_does_not_clip(data, name):
    path = data / "files/raw" / name
    photo = read_photo(path, legacy=True)
    with rawpy.imread(str(path)) as raw:
        options = {"gamma": (1, 1), "no_auto_bright": True, "adjust_maximum_thr": 0.0, "output_bps": 16}
        linear = rawpy.DemosaicAlgorithm.LINEAR
        theirs = raw.postprocess(use_camera_wb=True, demosaic_algorithm=linear, **options) / 65535
    assert photo.pixels.shape == theirs.shape and photo.info == probe(path, legacy=True)
    assert np.percentile(np.abs(photo.pixels - theirs), 90) < 0.003
    small = read_photo(path, long_side=300, legacy=True).pixels
    assert np.abs(small - shrink(photo.pixels, 300)).mean() < 0.03 * small.mean()


def test_real_jpegs_agree_with_little_cms(data):
    for path in sorted((data / "files/jpeg").iterdir()):
        with Image.open(path) as image:
            profile = image.info.get("icc_profile") or imagecodecs.cms_profile("srgb")
            stored = np.array(ImageOps.exif_transpose(image), "f4") / 255
        theirs = imagecodecs.cms_transform(stored, profile, linear_profile(), colorspace="rgb", intent=1)
        assert np.abs(read_image(path) - np.maximum(theirs, 0)).max() < 0.003, path.name


def test_one_picture_stored_three_ways_up(data):
    first, *others = (
        read_photo(path, long_side=90).pixels for path in (data / "files/orientation").iterdir()
    )
    assert len(others) == 2
    assert all(np.abs(other - first).mean() < 0.005 for other in others)


def test_an_iphones_heic(data):
    photo = read_photo(data / "files/heic/arrow.heic", long_side=100)
    assert photo.pixels.shape == (100, 75, 3) and photo.info.size == (3024, 4032)
    assert (photo.info.camera, photo.info.iso) == ("Apple iPhone 8 Plus", 25)


def test_a_makers_own_crop_is_applied(data):
    assert probe(data / "files/raw/RAW_CANON_G1.CRW").size == (2048, 1535)


def test_a_jpeg_xl_dng_of_a_burnt_out_view(data):
    photo = read_photo(data / "files/undecodable/nikon_z9_jpeg_xl.dng", long_side=100)
    assert (photo.info.size, photo.info.camera) == ((5392, 3592), "NIKON Z 9")
    assert photo.clipped.all() and np.ptp(photo.pixels, axis=2).max() < 0.01


def test_one_exr_in_three_colour_spaces(data):
    plain = read_image(data / "files/exr/Rec709.exr")
    for name, within in (("XYZ", 0.002), ("Rec709_YC", 0.03)):
        assert np.abs(read_image(data / f"files/exr/{name}.exr") - plain).mean() < within * plain.mean()
    assert read_photo(data / "files/exr/Carrots.exr").valid.all()


def test_real_avif_and_jpeg_xl_files(data):
    turned = data / "files/avif/abc_color_irot_alpha_irot.avif"
    with Image.open(turned) as image:
        assert np.array_equal(
            read_photo(turned).valid, np.array(ImageOps.exif_transpose(image))[..., 3] > 127
        )
    # Its tag gives the brightest pixel as 703 cd/m², where diffuse white is 203.
    assert 3 < read_image(data / "files/avif/seine_hdr_rec2020.avif").max() < 4.5
    assert read_image(data / "files/jxl/test_0001.jxl").shape == (1024, 1280, 3)


def test_a_cut_off_cr3(data, capfd):
    with pytest.raises(UnshadeError, match=r"Canon-R6-pruned\.CR3: it is damaged"):
        read_image(data / "files/undecodable/Canon-R6-pruned.CR3")
    assert not capfd.readouterr().err
