id: otfspred_equalizer
label: Equalizer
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
-   id: receiver
    label: Receiver
    dtype: enum
    default: predicted
    options: [pilot-only, data-aided, predicted, perfect]
    option_labels: [Pilot only, Data aided, Predicted, Perfect CSI]
-   id: rounds
    label: Rounds
    dtype: int
    default: '24'
-   id: horizon
    label: Horizon (frames)
    dtype: int
    default: '1'
    hide: ${ 'none' if receiver == 'predicted' else 'all' }
-   id: covariance
    label: Covariance Port
    dtype: bool
    default: 'True'
    options: ['True', 'False']
    option_labels: ['Yes', 'No']
    hide: ${ 'part' if receiver == 'predicted' else 'all' }
# GNU Radio allows no gap among connected ports, so they are shown in order and none is optional.
-   id: outputs
    label: Outputs
    dtype: enum
    default: llr
    options: [llr, symbols, refined]
    option_labels: [LLRs, 'LLRs, symbols', 'LLRs, symbols, refined CSI']
    hide: part
-   id: doppler_key
    label: Doppler Tag Key
    dtype: string
    default: '"max_doppler"'
    hide: part
-   id: snr_key
    label: SNR Tag Key
    dtype: string
    default: '"snr"'
    hide: part

inputs:
-   label: in
    domain: stream
    dtype: complex
-   label: csi
    domain: stream
    dtype: complex
    vlen: ${ frame.csi_length }
    hide: ${ receiver not in ('predicted', 'perfect') }
-   label: cov
    domain: stream
    dtype: complex
    vlen: ${ frame.covariance_length }
    optional: true
    hide: ${ not (receiver == 'predicted' and covariance) }

outputs:
-   label: llr
    domain: stream
    dtype: float
-   label: sym
    domain: stream
    dtype: complex
    hide: ${ outputs == 'llr' }
-   label: refined
    domain: stream
    dtype: complex
    vlen: ${ frame.csi_length }
    hide: ${ outputs != 'refined' }
-   id: csi
    domain: message
    optional: true
    hide: ${ receiver == 'perfect' }
-   id: health
    domain: message
    optional: true

asserts:
- ${ isinstance(frame, otfspred.frame) }
- ${ not flowgraph_frames or frame.settings() in flowgraph_frames }
- ${ 1 <= rounds <= 100 }
- ${ receiver != 'predicted' or horizon >= 0 }
- ${ doppler_key != '' }
- ${ snr_key != '' }
- ${ doppler_key != snr_key }

templates:
    imports: from gnuradio import otfspred
    make: |-
        otfspred.equalizer(
            ${frame}, '${receiver}', rounds=${rounds},
            % if receiver == 'predicted':
            horizon=${horizon},
            % endif
            doppler_key=${doppler_key}, snr_key=${snr_key})

documentation: |-
    Estimates the channel and detects the data of each frame, in turns.

    Frame: the ID of an OTFS Frame block. Left alone, it is the flowgraph's only one.
    Receiver: where knowledge of the channel comes from.
    - Pilot only: an LMMSE estimate from this frame's pilot; with none, the latest estimate.
    - Data aided: that, refined from this frame's soft decisions.
    - Predicted: the same, starting from a predicted prior.
    - Perfect CSI: the CSI input, taken as true.
    Rounds: the most detection passes in a frame, 1 to 100. A frame stops once it has converged.
    Horizon: the predictor's. So many priors are ignored after lost samples. If a CSI Predictor's \
    differs, that is used, with a warning.
    Outputs: every port shown must be connected; give an unwanted one a Null Sink.

    Input in: frame.samples samples a frame, starting on a frame.
    Input csi: one vector of frame.csi_length a frame. Item t belongs to frame t. All zeros or \
    NaN mean "nothing known". A prior that a CSI Predictor made for another frame is an error, and \
    priors that keep being worse than none get a warning.
    Input cov: its error covariance, one vector of frame.covariance_length a frame. If it is open, \
    the prior's error is estimated.
    Output llr: frame.bits a frame. Positive means 1, most significant bit first; 0 means \
    unknown.
    Output sym: the equalized data symbols, frame.symbols a frame.
    Output refined: the channel after the last round, one vector of frame.csi_length a frame.
    Message csi: what each frame says about the channel. It closes the loop Equalizer -> CSI \
    Feedback -> CSI Predictor -> Equalizer.
    Message health: a dictionary a frame with frame, lock, rounds, the Doppler, the SNR and, if \
    there was a prior, prediction_error (dB). All but frame are also tags on every output.

    Tags: the maximum Doppler (Hz) and the SNR (dB) are estimated, unless the input is tagged \
    with them under the two keys; such a tag holds until the next, unless the samples contradict \
    it. Every output frame is tagged with the values in use. An rx_time tag realigns the frames \
    after lost samples. Other tags pass on.

file_format: 1
