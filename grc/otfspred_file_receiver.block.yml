id: otfspred_file_receiver
label: File Receiver
category: '[OTFS Prediction]'
flags: [python]

parameters:
-   id: file
    label: File
    dtype: file_save

inputs:
-   label: bytes
    domain: stream
    dtype: byte

asserts:
- ${ file != '' }

templates:
    imports: from gnuradio import otfspred
    make: otfspred.file_receiver(${file})

documentation: |-
    Puts together the file of a File Sender or of "otfspred transmit", and writes it as soon as \
    it is whole. If it is not when the program ends, the missing bytes are named, the rest goes \
    to FILE.partial, and the exit status is 1. A later run with the same File fills those gaps. \
    A file that another block is reading or writing is refused.

    Input bytes: from a Packet Decoder, with the length tag packet_len.

file_format: 1
