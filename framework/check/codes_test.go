package check_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

var plainCode = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// faultCensus reads source and not verdicts, so that it also sees the faults that no test provokes.
type faultCensus struct {
	files *token.FileSet
	// codes and sentences say where each was declared.
	codes, sentences map[string]token.Position
	mistakes         []string
}

func newFaultCensus() *faultCensus {
	return &faultCensus{files: token.NewFileSet(), codes: map[string]token.Position{}, sentences: map[string]token.Position{}}
}

// read takes the source from the file if it is nil.
func (c *faultCensus) read(path string, source any) error {
	file, err := parser.ParseFile(c.files, path, source, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return node.Name.Name != "Unmet" && node.Name.Name != "CouldNotTest" // These make every verdict.
		case *ast.CallExpr:
			c.readCall(node)
		case *ast.CompositeLit:
			c.readLiteral(node)
		case *ast.AssignStmt:
			c.readAssignment(node)
		}
		return true
	})
	return nil
}

func (c *faultCensus) object(at ast.Node, format string, args ...any) {
	c.mistakes = append(c.mistakes, fmt.Sprintf("%s: %s", c.files.Position(at.Pos()), fmt.Sprintf(format, args...)))
}

func (c *faultCensus) readCall(call *ast.CallExpr) {
	switch strings.TrimPrefix(types.ExprString(call.Fun), "check.") {
	case "NewFault":
		c.declare(call.Args[0], call.Args[1])
	case "Unmet", "CouldNotTest":
		c.object(call, "the verdict has no code: make it with a Fault")
	}
}

func (c *faultCensus) readLiteral(literal *ast.CompositeLit) {
	fields := map[string]ast.Expr{}
	for _, element := range literal.Elts {
		if field, keyed := element.(*ast.KeyValueExpr); keyed {
			fields[types.ExprString(field.Key)] = field.Value
		}
	}
	if literal.Type == nil {
		return
	}
	var sentence ast.Expr
	switch types.ExprString(literal.Type) {
	case "Verdict", "check.Verdict", "Fault", "check.Fault":
		sentence = fields["Cause"]
	case "scenario.Premise":
		sentence = fields["Act"]
	}
	switch {
	case sentence == nil:
	case fields["Code"] == nil:
		c.object(literal, "the sentence has no code")
	default:
		c.declare(fields["Code"], sentence)
	}
}

// readAssignment finds a verdict that is given another sentence, and keeps its old code.
func (c *faultCensus) readAssignment(assignment *ast.AssignStmt) {
	for i, target := range assignment.Lhs {
		if !strings.HasSuffix(types.ExprString(target), ".Cause") || i >= len(assignment.Rhs) {
			continue
		}
		if _, written := stringOf(assignment.Rhs[i]); written || assignment.Tok == token.ADD_ASSIGN {
			c.object(assignment, "the sentence changes and the code does not: use Verdict.Because")
		}
	}
}

// declare passes over a code that is put together at run time. Tests beside the tables of its parts see to those.
func (c *faultCensus) declare(codeArg, sentenceArg ast.Expr) {
	code, written := stringOf(codeArg)
	if !written {
		return
	}
	if !plainCode.MatchString(code) {
		c.object(codeArg, "code %q is not lower-case words joined by hyphens", code)
	}
	if first, taken := c.codes[code]; taken {
		c.object(codeArg, "code %q is declared at %s too", code, first)
	}
	c.codes[code] = c.files.Position(codeArg.Pos())

	if sentence, written := stringOf(sentenceArg); written {
		if first, taken := c.sentences[sentence]; taken {
			c.object(sentenceArg, "the sentence is declared at %s too", first)
		}
		c.sentences[sentence] = c.files.Position(sentenceArg.Pos())
	}
}

func stringOf(expr ast.Expr) (_ string, isLiteral bool) {
	literal, isLiteral := expr.(*ast.BasicLit)
	if !isLiteral {
		return "", false
	}
	value, err := strconv.Unquote(literal.Value)
	return value, err == nil
}

func TestEveryBuiltInFaultHasACodeOfItsOwn(t *testing.T) {
	g := NewWithT(t)
	census := newFaultCensus()
	for _, root := range []string{"..", "../../scenarios"} {
		g.Expect(filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			return census.read(path, nil)
		})).To(Succeed())
	}
	g.Expect(census.mistakes).To(BeEmpty())
	g.Expect(census.codes).To(And(HaveKey("node-not-ready"), HaveKey("clock-ahead"), HaveKey("volume-lost-data")))
}

func TestTheCensusOfFaultsFindsMistakes(t *testing.T) {
	for body, says := range map[string]string{
		`check.Unmet(check.Waiting, "it is off")`:           "has no code",
		`_ = check.Verdict{Cause: "it is off"}`:             "has no code",
		`_ = scenario.Premise{Act: "somebody did it"}`:      "has no code",
		`v.Status, v.Cause = 0, "it is off"`:                "the code does not",
		`NewFault("", "it is off")`:                         "not lower-case words",
		`NewFault("off", "a fan"); NewFault("off", "a VM")`: `code "off" is declared`,
		`NewFault("a", "it is"); NewFault("b", "it is")`:    "the sentence is declared",
	} {
		census := newFaultCensus()
		if err := census.read("wrong.go", "package p; func _() { "+body+" }"); err != nil {
			t.Fatal(err)
		}
		if !slices.ContainsFunc(census.mistakes, func(mistake string) bool { return strings.Contains(mistake, says) }) {
			t.Errorf("%s: got %q, want %q", body, census.mistakes, says)
		}
	}
}
