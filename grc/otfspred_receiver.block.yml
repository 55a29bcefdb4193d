id: otfspred_receiver
label: OTFS Receiver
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
-   id: predictor
    label: Predictor
    dtype: enum
    default: gpt2
    options: [gpt2, gpt2-paper, hold, wiener, burg, long-burg, chirp-burg, tracker, esprit, sbl, bem,
        folder, own, named]
    option_labels: [GPT-2 (small), 'GPT-2 (paper, pretrained)', Hold, Wiener, Burg, Long Burg,
        De-chirped Burg, Phase tracker, ESPRIT, Sparse Bayesian, Slepian BEM, Model folder,
        Own class, By name]
    hide: ${ 'none' if receiver == 'predicted' else 'all' }
-   id: folder
    label: Model Folder
    dtype: dir_select
    hide: ${ 'none' if receiver == 'predicted' and predictor == 'folder' else 'all' }
-   id: own_file
    label: Python File
    dtype: file_open
    hide: ${ 'none' if receiver == 'predicted' and predictor == 'own' else 'all' }
-   id: own_class
    label: Class Name
    dtype: string
    hide: ${ 'none' if receiver == 'predicted' and predictor == 'own' else 'all' }
-   id: predictor_name
    label: Name
    dtype: string
    default: '"gpt2"'
    hide: ${ 'none' if receiver == 'predicted' and predictor == 'named' else 'all' }
-   id: gpt2_folder
    label: Pretrained GPT-2
    dtype: dir_select
    hide: ${ 'part' if receiver == 'predicted' and predictor in ('gpt2-paper', 'folder', 'named') else 'all' }
-   id: rounds
    label: Rounds
    dtype: int
    default: '24'
-   id: horizon
    label: Horizon (frames)
    dtype: int
    default: '1'
    hide: ${ 'none' if receiver == 'predicted' else 'all' }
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
    hide: ${ receiver != 'perfect' }

outputs:
-   label: bits
    domain: stream
    dtype: byte
    optional: true
-   label: llr
    domain: stream
    dtype: float
    optional: true
-   label: sym
    domain: stream
    dtype: complex
    optional: true
-   label: refined
    domain: stream
    dtype: complex
    vlen: ${ frame.csi_length }
    optional: true
-   id: health
    domain: message
    optional: true
-   id: predictor_health
    domain: message
    optional: true
    hide: ${ receiver != 'predicted' }

asserts:
- ${ isinstance(frame, otfspred.frame) }
- ${ not flowgraph_frames or frame.settings() in flowgraph_frames }
- ${ 1 <= rounds <= 100 }
- ${ receiver != 'predicted' or predictor != 'folder' or folder != '' }
- ${ receiver != 'predicted' or predictor != 'own' or (own_file != '' and own_class != '') }
- ${ receiver != 'predicted' or 1 <= horizon <= 4096 // frame.doppler_terms }
- ${ receiver != 'predicted' or predictor != 'gpt2-paper' or (frame.delay_taps, frame.doppler_terms) == (10, 8) }
- ${ doppler_key != '' }
- ${ snr_key != '' }
- ${ doppler_key != snr_key }

templates:
    imports: from gnuradio import otfspred
    make: |-
        otfspred.receiver(
            ${frame}, '${receiver}', rounds=${rounds},
            % if receiver == 'predicted':
            predictor=${folder if predictor == 'folder' else own_file + ' + ":" + ' + own_class if predictor == 'own' else predictor_name if predictor == 'named' else repr(str(predictor))},
            gpt2_folder=${gpt2_folder}, horizon=${horizon},
            % endif
            doppler_key=${doppler_key}, snr_key=${snr_key})
    callbacks:
    - ${ 'set_predictor(' + predictor_name + ')' if receiver == 'predicted' and predictor == 'named' else '' }

documentation: |-
    The whole receiver in one block. Set to Predicted, it holds the closed loop of Equalizer, \
    CSI Feedback and CSI Predictor.

    Frame: the ID of an OTFS Frame block. Left alone, it is the flowgraph's only one.
    Receiver: where knowledge of the channel comes from.
    - Pilot only: an LMMSE estimate from this frame's pilot; with none, the latest estimate.
    - Data aided: that, refined from this frame's soft decisions.
    - Predicted: the same, starting from a predicted prior.
    - Perfect CSI: the CSI input, taken as true.
    Rounds: the most detection passes in a frame, 1 to 100. A frame stops once it has converged.
    Predictor: GPT-2 (small) has 2 layers of width 64, is trained on channels alone with no \
    language pretraining, and runs in real time. GPT-2 (paper, pretrained) is the paper's model \
    on the pretrained language model, and does not. See CSI Predictor for these and the others.
    Pretrained GPT-2: a folder that holds that language model. If empty, the model hub is used.
    Horizon: how many frames ahead the loop predicts.

    Input in: frame.samples samples a frame, starting on a frame.
    Input csi: for Perfect CSI, the Fading Channel's true CSI.
    Output bits: one bit a byte, frame.bits a frame.
    Output llr: as many. Positive means 1, most significant bit first; 0 means unknown.
    Output sym: the equalized data symbols, frame.symbols a frame.
    Output refined: the channel after the last round, one vector of frame.csi_length a frame.
    Any output may be left open.
    Message health: a dictionary a frame with frame, lock, rounds, the Doppler, the SNR and, if \
    there was a prior, prediction_error (dB). All but frame are also tags on every output.
    Message predictor_health: the CSI Predictor's, with its error beside that of holding.

    Tags: the maximum Doppler (Hz) and the SNR (dB) are estimated, unless the input is tagged \
    with them under the two keys; such a tag holds until the next, unless the samples contradict \
    it. Every output frame is tagged with the values in use. An rx_time tag realigns the frames \
    after lost samples. Other tags pass on.

file_format: 1
