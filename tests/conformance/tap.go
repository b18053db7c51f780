// Package tap is the part of github.com/mndrix/tap-go that the validation suite calls. Debian lacks that package.
package tap

import (
	"encoding/json"
	"fmt"
	"strings"
)

// T prints results in the Test Anything Protocol.
type T struct {
	count     *int
	directive string
}

func New() *T { return &T{new(int), "-"} }

// Todo returns a T whose failures do not count.
func (t *T) Todo() *T { return &T{t.count, "# TODO"} }

func (t *T) Header(planned int) {
	if planned > 0 {
		fmt.Printf("1..%d\n", planned)
	}
}

func (t *T) AutoPlan() { fmt.Printf("1..%d\n", *t.count) }

func (t *T) Ok(passed bool, description string) {
	*t.count++
	if !passed {
		fmt.Print("not ")
	}
	fmt.Println("ok", *t.count, t.directive, description)
}

func (t *T) Pass(description string) { t.Ok(true, description) }

func (t *T) Fail(description string) { t.Ok(false, description) }

func (t *T) Skip(tests int, reason string) {
	for i := 0; i < tests; i++ {
		(&T{t.count, "# SKIP"}).Pass(reason)
	}
}

func (t *T) Diagnostic(text string) { fmt.Println("# " + strings.ReplaceAll(text, "\n", "\n# ")) }

func (t *T) Diagnosticf(format string, values ...any) { t.Diagnostic(fmt.Sprintf(format, values...)) }

// YAML prints JSON, which is a subset of it.
func (t *T) YAML(value any) error {
	text, err := json.Marshal(value)
	fmt.Printf("  ---\n  %s\n  ...\n", text)
	return err
}
