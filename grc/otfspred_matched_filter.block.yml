id: otfspred_matched_filter
label: Matched Filter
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
-   id: sample_rate
    label: Radio's Sample Rate
    dtype: real
    default: 2e6

inputs:
-   label: in
    domain: stream
    dtype: complex

outputs:
-   label: out
    domain: stream
    dtype: complex

asserts:
- ${ isinstance(frame, otfspred.frame) }
- ${ not flowgraph_frames or frame.settings() in flowgraph_frames }
- ${ 1.25 * frame.sample_rate <= sample_rate <= 128 * frame.sample_rate }

templates:
    imports: from gnuradio import otfspred
    make: otfspred.matched_filter(${frame}, ${sample_rate})
    callbacks:
    - set_sample_rate(${sample_rate})

documentation: |-
    The receiver's half of the pulse: it filters a radio's samples, and resamples them for Frame \
    Sync. The radio's rate need not be the transmitter's.

    Frame: the ID of an OTFS Frame block. Left alone, it is the flowgraph's only one.
    Radio's Sample Rate: where the radio has rounded it, the rate in its rx_rate tag is used. A \
    tag that is too far off for that, as from before a resampler, only gives a warning.

    Input in: samples at the radio's rate, at any level.
    Output out: samples at twice frame.sample_rate.

    Tags pass on.

file_format: 1
