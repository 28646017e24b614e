"""VGG-Face as its authors describe it, with seeded weights. It shares no code with the product."""

import numpy as np

MEAN_RGB = (129.1863, 104.7624, 93.5940)
_WIDTHS = [[64] * 2, [128] * 2, [256] * 3, [512] * 3, [512] * 3]


def seeded_state(narrower=1, gain=1.0):
    """A state dict for RGB, with 1/`narrower` of the channels. `gain` grows each convolution."""
    rng, shapes, inputs = np.random.default_rng(0), {}, 3
    for block, widths in enumerate(_WIDTHS, 1):
        for place, width in enumerate(widths, 1):
            shapes[f"conv{block}_{place}"] = (width // narrower, inputs, 3, 3)
            inputs = width // narrower
    wide = 4096 // narrower
    shapes |= {"fc6": (wide, inputs * 49), "fc7": (wide, wide), "fc8": (2622 // narrower, wide)}
    state = {}
    for name, shape in shapes.items():
        spread = float(np.sqrt(2 / np.prod(shape[1:]))) * (gain if len(shape) == 4 else 1)
        state[f"{name}.weight"] = rng.standard_normal(shape, np.float32) * spread
        state[f"{name}.bias"] = rng.standard_normal(shape[0], np.float32) * 20
    return state


def layers_of(state):
    names = dict.fromkeys(key.partition(".")[0] for key in state)
    return {name: [state[f"{name}.weight"], state[f"{name}.bias"]] for name in names}


def fc7(state, crops):
    """From N x 224 x 224 x 3 BGR bytes, in the type and on the device of the state's tensors."""
    import torch
    from torch.nn.functional import conv2d, linear, max_pool2d

    layers, like = layers_of(state), state["fc7.bias"]
    x = (crops.flip(3).to(like) - like.new_tensor(MEAN_RGB)).permute(0, 3, 1, 2).contiguous()
    for block, widths in enumerate(_WIDTHS, 1):
        for place in range(1, len(widths) + 1):
            x = torch.relu(conv2d(x, *layers[f"conv{block}_{place}"], padding=1))
        x = max_pool2d(x, 2)
    return linear(torch.relu(linear(x.flatten(1), *layers["fc6"])), *layers["fc7"])


def tensors(state, **where):
    import torch

    return {name: torch.from_numpy(value).to(**where) for name, value in state.items()}


def caffemodel(state, old_form=False):
    """The state as Caffe stores it, for BGR. `old_form` is that of files from before 2015."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    def field(number, content):
        return varint(number * 8 + 2) + varint(len(content)) + content

    def blob(values):
        data = field(5, values.astype("<f4").tobytes())
        if not old_form:
            return data + field(7, field(1, b"".join(map(varint, values.shape))))
        sides = enumerate((1, 1, 1, *values.shape)[-4:], 1)
        return b"".join(varint(number * 8) + varint(side) for number, side in sides) + data

    layer_field, name_field, blob_field = (2, 4, 6) if old_form else (100, 1, 7)
    layers = layers_of(state) | {"relu1_1": []}
    layers["conv1_1"][0] = layers["conv1_1"][0][:, ::-1]
    parts = [field(1, b"VGG_FACE_16_layers")]
    for name, blobs in layers.items():
        content = [field(name_field, name.encode()), *(field(blob_field, blob(b)) for b in blobs)]
        learning_rate = [varint(7 * 8 + 5), np.float32(1).tobytes()] * old_form
        parts.append(field(layer_field, b"".join(content + learning_rate)))
    return b"".join(parts)
