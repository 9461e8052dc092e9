package main

import (
	"encoding/binary"
	"net"
	"time"

	"github.com/pion/rtp"
)

// packetWriter numbers RTP packets, and writes them to an RTSP connection.
type packetWriter struct {
	conn     net.Conn
	sequence uint16
	pending  []byte
}

func (w *packetWriter) add(packet rtp.Packet, timestamp uint32) error {
	packet.SequenceNumber = w.sequence
	packet.Timestamp = timestamp
	w.sequence++
	data, err := packet.Marshal()
	if err != nil {
		return err
	}

	// RFC 2326 puts a dollar sign, the channel and the length in front of each packet.
	w.pending = append(w.pending, '$', 0)
	w.pending = binary.BigEndian.AppendUint16(w.pending, uint16(len(data)))
	w.pending = append(w.pending, data...)
	return nil
}

func (w *packetWriter) flush() error {
	// gortsplib leaves a deadline on the connection after each of its responses.
	if err := w.conn.SetWriteDeadline(time.Time{}); err != nil {
		return err
	}
	_, err := w.conn.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}
