"""Video as a camera sends it on a topic: one packet a picture."""

import av


def encode_packets(images, encoder, b_frames=0):
    """Every fourth picture is a key frame. Each packet comes with the number of its picture."""
    context = av.CodecContext.create(encoder, "w")
    context.height, context.width = images[0].shape[:2]
    context.pix_fmt, context.time_base = "yuv420p", 1
    tuning = f"keyint=4:min-keyint=4:scenecut=0:bframes={b_frames}:b-adapt=0:repeat-headers=1:qp=10"
    context.options = {"x264-params": tuning, "x265-params": f"{tuning}:log-level=none:pools=none:open-gop=0"}
    frames = [av.VideoFrame.from_ndarray(image, "bgr24") for image in images]
    for number, frame in enumerate(frames):
        frame.pts = number
    return [(packet.pts, bytes(packet)) for frame in (*frames, None) for packet in context.encode(frame)]
