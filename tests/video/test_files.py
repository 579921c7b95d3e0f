from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from cnp_planner import video
from cnp_planner.video.reading import Frame, find_clips, read_frames
from cnp_planner.video.report import psnr
from cnp_planner.video.writing import write_frames


def encode(path, clip, codec="libx264", options=None, turn=None, layout="yuv420p", aspect=1):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25, width=clip.shape[2], height=clip.shape[1], pix_fmt=layout)
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        for pixels in clip:
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24"))
            )
        container.mux(stream.encode(None))
    return path


@pytest.mark.parametrize("name", ["é a:b%d.mkv", "x" * 250 + ".mkv", "a.avi", "frames"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_lossless_formats_keep_every_bit(tmp_path, name, dtype, channels):
    clip = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (3, 9, 13, channels), dtype, endpoint=True)
    video.write_clip(tmp_path / name, clip)
    read = video.read_clip(tmp_path / name)
    assert read.dtype == dtype and np.array_equal(read, clip)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".webm", ".gif"])
@pytest.mark.parametrize("shape", [(32, 48, 3), (31, 47, 3), (31, 47, 1)])
def test_lossy_formats_keep_the_frames_size_and_range(tmp_path, suffix, shape):
    clip = np.zeros((6, *shape), np.uint8)
    clip[2:4], clip[4:] = 255, (200, 40, 90)[: shape[2]]
    video.write_clip(tmp_path / f"a{suffix}", clip)
    read = video.read_clip(tmp_path / f"a{suffix}")
    assert read.shape[:3] == clip.shape[:3] and np.abs(read.astype(int) - clip).max() <= 3


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".gif"])
def test_lossy_formats_take_16_bits(tmp_path, suffix):
    video.write_clip(tmp_path / f"a{suffix}", np.full((2, 16, 16, 3), 50_000, np.uint16))
    read = video.read_clip(tmp_path / f"a{suffix}")
    assert read / np.iinfo(read.dtype).max == pytest.approx(50_000 / 65_535, abs=0.015)


@pytest.mark.parametrize(("turn", "aspect"), [(None, Fraction(4, 3)), ((90, False), Fraction(3, 4))])
def test_the_shape_of_a_pixel_is_kept_or_its_loss_is_told(tmp_path, pan, turn, aspect):
    clip = encode(tmp_path / "a.mp4", pan(2), turn=turn, aspect=Fraction(4, 3))
    video.interpolate_file(clip, tmp_path / "b.mp4", fps=10)
    video.predict_file(clip, tmp_path / "c.mov", 1, new_only=True)
    assert {frame.aspect for name in ("b.mp4", "c.mov") for frame in read_frames(tmp_path / name)} == {aspect}
    with pytest.warns(UserWarning, match="square pixels"):
        video.interpolate_file(clip, tmp_path / "b.gif")


def test_a_path_is_neither_a_protocol_nor_a_pattern(tmp_path, pan, monkeypatch):
    monkeypatch.chdir(tmp_path)
    video.write_clip("a.mkv", pan(3))
    video.write_clip("concat:a.mkv", pan(2))
    video.write_clip("frames", pan(2))
    assert len(video.read_clip("concat:a.mkv")) == 2
    with pytest.raises(ValueError, match="No such file"):
        video.read_clip("frames/%06d.png")


def test_a_tiff_stack_is_not_cut_to_its_first_page(tmp_path, pan):
    first, *others = map(Image.fromarray, pan(3))
    first.save(tmp_path / "a.tif", save_all=True, append_images=others)
    for path in (tmp_path, tmp_path / "a.tif"):
        with pytest.raises(ValueError, match=r"a\.tif: a TIFF must have one page"):
            video.read_clip(path)


def test_a_replaced_file_keeps_its_permissions(tmp_path, pan):
    (path := tmp_path / "a.mp4").touch(0o600)
    video.write_clip(path, pan(2))
    assert path.stat().st_mode & 0o777 == 0o600 and len(video.read_clip(path)) == 2


def test_transparency_is_kept_by_a_gif_and_its_loss_is_told(tmp_path, pan):
    clip = pan(3, channels=4)
    video.write_clip(tmp_path / "a.gif", clip)
    assert ((video.read_clip(tmp_path / "a.gif")[..., 3] > 0) == (clip[..., 3] >= 128)).all()
    with pytest.warns(UserWarning, match="drops transparency"):
        video.write_clip(tmp_path / "a.mp4", clip)


def test_a_gif_keeps_transparency_that_follows_an_opaque_frame(tmp_path):
    clip = np.full((3, 8, 8, 4), 255, np.uint8)
    clip[1, 2:4, 2:4, 3] = 0
    video.write_clip(tmp_path / "a.gif", clip)
    assert np.array_equal(video.read_clip(tmp_path / "a.gif")[..., -1], clip[..., 3])


def test_a_gif_that_is_cut_between_frames_is_refused(tmp_path, pan):
    video.write_clip(path := tmp_path / "a.gif", pan(3))
    video.write_clip(tmp_path / "b.gif", pan(3)[:2])
    path.write_bytes(path.read_bytes()[: (tmp_path / "b.gif").stat().st_size - 1])
    with pytest.raises(ValueError, match=r"a\.gif: it is truncated"):
        video.read_clip(path)


def test_a_rate_may_be_any_kind_of_number(tmp_path, pan):
    for fps in (20, np.float32(20), Fraction(40, 2)):
        video.write_clip(tmp_path / "a.mkv", pan(2), fps)
        assert [frame.time for frame in read_frames(tmp_path / "a.mkv")] == [0, Fraction(1, 20)]


@pytest.mark.parametrize("turn", [(90, False), (180, False), (-90, False), (0, True), (90, True)])
def test_a_turned_video_is_read_upright(tmp_path, pan, turn):
    clip = pan(2, channels=1).repeat(3, axis=3)
    upright = np.rot90(clip, turn[0] // 90, axes=(1, 2))[:, :, :: -1 if turn[1] else 1]
    assert psnr(video.read_clip(encode(tmp_path / "a.mp4", clip, turn=turn)), upright) > 28


def test_the_alpha_of_a_webm_is_read(tmp_path, pan):
    clip = pan(3, channels=4)
    read = video.read_clip(encode(tmp_path / "a.webm", clip, "libvpx-vp9", layout="yuva420p"))
    assert psnr(read[..., 3:], clip[..., 3:]) > 30


def test_an_avi_with_reordered_frames_is_evenly_timed(tmp_path, pan):
    assert [25 * frame.time for frame in read_frames(encode(tmp_path / "a.avi", pan(8)))] == list(range(8))


def test_an_avi_with_dropped_frames_keeps_its_times_and_is_not_truncated(tmp_path, pan):
    times, durations = [Fraction(i, 25) for i in (0, 1, 4)], [Fraction(i, 25) for i in (1, 3, 9)]
    write_frames(tmp_path / "a.avi", map(Frame, pan(3), times, durations))
    assert [frame.time for frame in read_frames(tmp_path / "a.avi")] == times
    with pytest.warns(UserWarning, match="avi slows frames"):
        write_frames(tmp_path / "b.avi", map(Frame, pan(3), times, durations[::-1]))


def test_a_link_to_a_folder_above_adds_no_clips(tmp_path, pan):
    video.write_clip(tmp_path / "a" / "a.mkv", pan(2))
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert find_clips(tmp_path) == [tmp_path / "a" / "a.mkv"]


def test_an_animated_webp_keeps_its_frames_and_times(tmp_path, pan):
    first, *others = map(Image.fromarray, clip := pan(3))
    first.save(tmp_path / "a.webp", save_all=True, append_images=others, duration=[20, 50, 30], lossless=True)
    pixels, times, *_ = zip(*read_frames(tmp_path / "a.webp"), strict=True)
    assert np.array_equal(pixels, clip) and [1000 * time for time in times] == [0, 20, 70]


def test_a_turned_photograph_is_read_upright(tmp_path, pan):
    frame, exif = pan(1)[0], Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(frame).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(video.read_clip(tmp_path)[0], np.rot90(frame, -1))


def test_frames_are_in_numeric_order_with_the_richest_layout(tmp_path):
    for number, mode in ((10, "RGB"), (2, "L"), (1, "L")):
        Image.new(mode, (4, 4), number).save(tmp_path / f"f{number}.{'PNG' if number == 2 else 'png'}")
    (tmp_path / "._f1.png").write_bytes(b"a resource fork")
    assert video.read_clip(tmp_path)[:, 0, 0].tolist() == [[1, 1, 1], [2, 2, 2], [10, 0, 0]]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".gif"])
def test_interpolation_multiplies_the_rate(tmp_path, pan, suffix):
    video.write_clip(tmp_path / "a.mp4", pan(4), fps=10)
    assert video.interpolate_file(tmp_path / "a.mp4", tmp_path / f"b{suffix}", 2) == 7
    frames = list(read_frames(tmp_path / f"b{suffix}"))
    assert [(frame.time, frame.duration) for frame in frames] == [(Fraction(i, 20), Fraction(1, 20)) for i in range(7)]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm", ".gif"])
def test_no_frame_is_lost_at_a_high_rate(tmp_path, pan, suffix):
    write_frames(tmp_path / f"a{suffix}", (Frame(pan(1)[0], Fraction(i, 7680), Fraction(1, 7680)) for i in range(17)))
    assert len(video.read_clip(tmp_path / f"a{suffix}")) == 17


def test_interpolation_keeps_the_original_frames_at_their_uneven_times(tmp_path, pan, monkeypatch):
    monkeypatch.setattr(video.streams, "MAX_PAIRS", 2)
    clip, times = pan(6, 17, 23, 4).astype(np.uint16) * 251, [Fraction(ms, 1000) for ms in (0, 30, 90, 120, 420, 450)]
    write_frames(tmp_path / "a.mkv", map(Frame, clip, times, [Fraction(3, 100)] * 6))
    with av.open(str(tmp_path / "a.mkv")) as container:
        assert container.streams.video[0].frames == 0
    video.interpolate_file(tmp_path / "a.mkv", tmp_path / "b.mkv", 3)
    frames = list(read_frames(tmp_path / "b.mkv"))
    assert [frame.time for frame in frames[::3]] == times and frames[10].time == Fraction(220, 1000)
    assert np.array_equal([frame.pixels for frame in frames[::3]], clip)


def test_the_sound_is_copied_where_the_format_can_hold_it(tmp_path, pan):
    def sound_of(path):
        with av.open(str(path)) as container:
            return [bytes(packet) for packet in container.demux(audio=0)]

    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        picture, sound = container.add_stream("libx264", 25, width=56, height=40), container.add_stream("aac", 8000)
        tone = av.AudioFrame.from_ndarray(np.sin(np.arange(4000, dtype="f4"))[None], "fltp", "mono")
        tone.sample_rate, tone.pts = 8000, 0
        for pixels in pan(12):
            container.mux(picture.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(picture.encode(None) + sound.encode(tone) + sound.encode(None))
    for name in ("b.mp4", "b.mkv"):
        video.interpolate_file(tmp_path / "a.mp4", tmp_path / name)
        assert sound_of(tmp_path / name) == sound_of(tmp_path / "a.mp4") and len(video.read_clip(tmp_path / name)) == 23
    with pytest.warns(UserWarning, match="cannot hold the sound"):
        video.interpolate_file(tmp_path / "a.mp4", tmp_path / "b.webm")


def test_sound_that_a_format_refuses_only_at_its_header_is_left_out(tmp_path, pan):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        picture, sound = container.add_stream("ffv1", 25, width=56, height=40), container.add_stream("libopus", 8000)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 640), "f4"), "flt", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        for pixels in pan(2):
            container.mux(picture.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(picture.encode(None) + sound.encode(silence) + sound.encode(None))
    with pytest.warns(UserWarning, match="cannot hold the sound"):
        assert video.interpolate_file(tmp_path / "a.mkv", tmp_path / "b.mov") == 3


def test_prediction_continues_a_clip(tmp_path, pan):
    video.write_clip(tmp_path / "a", clip := pan(12))
    video.predict_file(tmp_path / "a", tmp_path / "b.mkv", 3)
    video.predict_file(tmp_path / "a", tmp_path / "c", 3, new_only=True)
    assert np.array_equal(video.read_clip(tmp_path / "c"), video.predict(clip, 3))
    assert np.array_equal(video.read_clip(tmp_path / "b.mkv"), [*clip, *video.read_clip(tmp_path / "c")])


@pytest.mark.parametrize("name", ["a.mp4", "faststart.mp4", "a.mkv", "a.webm", "a.avi", "a.gif"])
def test_a_truncated_file_is_named_and_the_old_result_stays(tmp_path, pan, name):
    path, clip = tmp_path / name, np.concatenate([pan(3, seed=seed) for seed in range(6)])
    if name == "faststart.mp4":
        encode(path, clip, options={"movflags": "faststart"})
    else:
        video.write_clip(path, clip)
    content = path.read_bytes()
    for share in np.random.default_rng(0).uniform(0, 0.8, 12):
        path.write_bytes(content[: int(share * len(content))])
        with pytest.raises(ValueError, match=f"{name}: .*(truncated|no video|no frames)"):
            video.read_clip(path)
    (tmp_path / "out.mkv").write_bytes(b"old")
    with pytest.raises(ValueError, match=name):
        video.interpolate_file(path, tmp_path / "out.mkv")
    assert (tmp_path / "out.mkv").read_bytes() == b"old" and len(list(tmp_path.iterdir())) == 2


def test_bad_frames_are_named(tmp_path, pan):
    folder, out = tmp_path / "a", tmp_path / "out.mkv"
    video.write_clip(folder, pan(1))
    with pytest.raises(ValueError, match="a has too few frames"):
        video.predict_file(folder, out)
    Image.fromarray(pan(1, 30)[0]).save(folder / "1.png")
    with pytest.raises(ValueError, match=r"1\.png: the frames have mixed sizes: it is 56x30, but 000000\.png is 56x40"):
        video.interpolate_file(folder, out)
    (folder / "1.png").write_bytes((folder / "000000.png").read_bytes()[:300])
    with pytest.raises(ValueError, match=r"1\.png: .*truncated"):
        video.interpolate_file(folder, out)
    with pytest.raises(ValueError, match=r"missing\.mp4: No such file"):
        video.interpolate_file(tmp_path / "missing.mp4", out)


@pytest.mark.parametrize(("out", "message"), [("a.mkv", "the clip itself"), (".", "exists already"), ("a.txt", ".mp4")])
def test_nothing_is_overwritten_by_mistake(tmp_path, pan, out, message):
    video.write_clip(tmp_path / "a.mkv", clip := pan(2))
    with pytest.raises(ValueError, match=message):
        video.interpolate_file(tmp_path / "a.mkv", tmp_path / out)
    assert np.array_equal(video.read_clip(tmp_path / "a.mkv"), clip)
