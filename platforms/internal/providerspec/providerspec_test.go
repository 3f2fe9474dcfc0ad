package providerspec

import "testing"

func TestSpoilChangesOneFieldInEverySpelling(t *testing.T) {
	spoiled, field, err := Spoil([]byte(`{"VMSize":"a","vmSize":"b","future":{"big":9007199254740993}}`), "vmSize")
	const want = `{"future":{"big":9007199254740993},"vmSize":"nodelife-does-not-exist"}`
	if err != nil || field != "vmSize" || string(spoiled) != want {
		t.Errorf("got %s, %q, %v; want %s", spoiled, field, err, want)
	}
}

func TestSetRefusesWhatIsNoObject(t *testing.T) {
	for _, spec := range []string{``, `null`, `[]`, `{`} {
		if got, err := Set([]byte(spec), "key", true); err == nil {
			t.Errorf("%q gave %s, want an error", spec, got)
		}
	}
}
