id: otfspred_csi_feedback
label: CSI Feedback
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
-   id: horizon
    label: Horizon (frames)
    dtype: int
    default: '1'
-   id: covariance
    label: Covariance Port
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: part

inputs:
-   id: csi
    domain: message

outputs:
-   label: csi
    domain: stream
    dtype: complex
    vlen: ${ frame.csi_length }
-   label: cov
    domain: stream
    dtype: complex
    vlen: ${ frame.covariance_length }
    optional: true
    hide: ${ not covariance }

asserts:
- ${ isinstance(frame, otfspred.frame) }
- ${ not flowgraph_frames or frame.settings() in flowgraph_frames }
- ${ horizon >= 1 }

templates:
    imports: from gnuradio import otfspred
    make: otfspred.csi_feedback(${frame}, ${horizon})

documentation: |-
    Turns the Equalizer's CSI messages back into a stream, since GNU Radio forbids a cycle of \
    streams: Equalizer -> CSI Feedback -> CSI Predictor -> Equalizer.

    Frame: the ID of an OTFS Frame block. Left alone, it is the flowgraph's only one.
    Horizon: must equal that of the CSI Predictor; the Equalizer checks it. So many empty items \
    come first and start the loop, so it needs no Delay block.

    Message csi: from the Equalizer, one a frame.
    Output csi: one vector of frame.csi_length a frame, Q Doppler coefficients for each of L \
    taps.
    Output cov: one vector of frame.covariance_length a frame, a Q x Q error covariance for each \
    tap.

    Tags: the csi output carries the Equalizer's Doppler (Hz), SNR (dB) and rx_time.

    A block in the loop that waits for more than one item at a time stalls it.

file_format: 1
