package life

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/landfall/landfall/watermark"
)

const (
	// founder is the person of the first message, which is good and never erased. So a first load has a row to infer from.
	founder = 1
	// firstWithExtra is the first message that has the field "Extra".
	firstWithExtra = 12
)

// message is one record of a person. All its fields follow from these.
type message struct {
	person, seq int64
	// bad gives it a quantity that is no number, and a score that must not make that column text.
	bad bool
}

func (e message) String() string {
	if e.bad {
		return fmt.Sprintf("%d@%d:bad", e.person, e.seq)
	}
	return fmt.Sprintf("%d@%d", e.person, e.seq)
}

func (e message) corrected() message { return message{person: e.person, seq: e.seq} }

func nameOf(person int64) string { return fmt.Sprintf("Name %d Surname", person) }

func addressOf(person int64) string {
	return fmt.Sprintf("%smail-%d@example.com", maskedPrefix, person)
}

func hashOf(text string) string {
	mac := hmac.New(sha256.New, []byte(hashKey))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// fields is the message as the source has it.
func (e message) fields() map[string]any {
	fields := map[string]any{
		"Id": e.person, "Seq": e.seq, "Full Name": nameOf(e.person), "E-mail": addressOf(e.person),
		"SSN": fmt.Sprint(maskedPrefix, "ssn-", e.seq), "unitPrice": json.Number(fmt.Sprint(e.seq, ".125")),
		"Qty": e.seq, "Score": 10 * e.seq,
	}
	if e.seq >= firstWithExtra {
		fields["Extra"] = -e.seq
	}
	if e.bad {
		fields["Qty"], fields["Score"] = "many", "high"
	}
	return fields
}

// landed spells each column that is not NULL, after the rules.
func (e message) landed() map[string]string {
	columns := map[string]string{
		"id": fmt.Sprint(e.person), "seq": fmt.Sprint(e.seq), "full_name": nameOf(e.person), "email": hashOf(addressOf(e.person)),
		"unit_price": fmt.Sprint(e.seq, ".13"), "qty": fmt.Sprint(e.seq), "score": fmt.Sprint(10 * e.seq),
	}
	if e.seq >= firstWithExtra {
		columns["extra"] = fmt.Sprint(-e.seq)
	}
	return columns
}

// position has, by the name of each mark, the seq that a read starts at. The watermark has no name, and a zero mark is absent.
type position map[string]int64

func intMark(n int64) watermark.Mark {
	if n == 0 {
		return watermark.Mark{}
	}
	return watermark.Int(n)
}

// markOf names the mark that passes a message. With named marks, each person is in one of two partitions.
func (k shortKind) markOf(e message) string {
	if k.progress == byMarks {
		return fmt.Sprint("partition/", e.person%2)
	}
	return ""
}

// topic is a source that keeps its messages in order.
type topic struct {
	kind     shortKind
	random   *rand.Rand
	messages []message
	// people are those who can have a new message.
	people              []int64
	lastPerson, lastSeq int64
}

func newTopic(k shortKind, random *rand.Rand) *topic {
	return &topic{
		kind: k, random: random, messages: []message{{person: founder, seq: 1}},
		people: []int64{founder, 2, 3, 4, 5}, lastPerson: 5, lastSeq: 1,
	}
}

func (t *topic) grow() {
	for range pick(t.random, 0, 0, 1, 1, 2, 4, 6) {
		t.lastSeq++
		bad := t.random.IntN(5) == 0 && t.kind.mode != replaceMode // which cannot be corrected
		t.messages = append(t.messages, message{person: pick(t.random, t.people...), seq: t.lastSeq, bad: bad})
	}
}

// forget removes a person for good, as is done before an erasure.
func (t *topic) forget(person int64) {
	t.messages = where(t.messages, func(e message) bool { return e.person != person })
	if i := slices.Index(t.people, person); i >= 0 {
		t.lastPerson++
		t.people[i] = t.lastPerson
	}
}

// poll is some messages, and the move of a mark that covers them.
type poll struct {
	messages []message
	mark     string
	from, to int64
}

// polls returns all that a read from a position gives.
func (t *topic) polls(start position) (polls []poll) {
	size := 2
	if t.kind.progress == byCursor { // a part can end after any row
		size = 1
	}
	byMark := map[string][]message{}
	for _, e := range t.messages {
		if mark := t.kind.markOf(e); e.seq >= start[mark] {
			byMark[mark] = append(byMark[mark], e)
		}
	}
	for mark, messages := range byMark {
		from := start[mark]
		for chunk := range slices.Chunk(messages, size) {
			to := chunk[len(chunk)-1].seq + 1
			polls = append(polls, poll{messages: chunk, mark: mark, from: from, to: to})
			from = to
		}
	}
	slices.SortFunc(polls, func(a, b poll) int { return cmp.Compare(a.messages[0].seq, b.messages[0].seq) })
	return polls
}

func messagesOf(polls []poll) (messages []message) {
	for _, p := range polls {
		messages = append(messages, p.messages...)
	}
	return messages
}

// signal is what a source yields after a poll, or nil.
func (k shortKind) signal(p poll) error {
	switch k.progress {
	case byReached:
		return watermark.Reached{Mark: intMark(p.to)}
	case byMarks:
		return watermark.Moved{
			From: map[string]watermark.Mark{p.mark: intMark(p.from)},
			To:   map[string]watermark.Mark{p.mark: intMark(p.to)},
		}
	}
	return nil
}
