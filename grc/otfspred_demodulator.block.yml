id: otfspred_demodulator
label: OTFS Demodulator
category: '[OTFS Prediction]'
flags: [python]

parameters:
-   id: frame
    label: Frame
    dtype: raw
    default: otfspred.only_frame(locals())
    hide: part
-   id: flowgraph_frames
    dtype: raw
    default: otfspred.frame_settings(locals())
    hide: all

inputs:
-   label: in
    domain: stream
    dtype: complex

outputs:
-   label: grid
    domain: stream
    dtype: complex

asserts:
- ${ isinstance(frame, otfspred.frame) }
- ${ not flowgraph_frames or frame.settings() in flowgraph_frames }

templates:
    imports: from gnuradio import otfspred
    make: otfspred.demodulator(${frame})

documentation: |-
    Turns samples into the received delay-Doppler grid, without equalizing it. Use it to look at \
    the grid: the Equalizer and the OTFS Receiver take samples, and do not need this block.

    Frame: the ID of an OTFS Frame block. Left alone, it is the flowgraph's only one.

    Input in: frame.samples samples a frame, starting on a frame.
    Output grid: a stream of M delay rows of N Doppler bins a frame, row after row, with the \
    pilot and the padding.

    Tags: an rx_time tag realigns the frames after lost samples. Other tags pass on.

file_format: 1
