// Package wire is the protocol between a runner and a server: JSON messages on one WebSocket,
// which the runner opens.
//
//	runner                      server
//	Hello              →
//	                   ←        Welcome
//	                   ←        Offer
//	Accept             →        commits the start
//	                   ←        Start
//	Output…  File…     →
//	                   ←        Stop (on cancel)
//	Done               →        commits the outcome
//	                   ←        Release
//
// The offer proves that the runner is there before the start is committed, so work placed on a
// device that has silently gone returns to the queue instead of ending in doubt. A runner keeps an
// execution until it is released, and starts no id twice, so every message may be sent again after
// a reconnection. Unknown fields and messages are ignored, which lets the protocol grow.
package wire

import "time"

// Path is where a server accepts runners. The token travels as a bearer token.
const Path = "/runner/v1"

const (
	// HeartbeatInterval is how often a runner sends a heartbeat, which the server echoes.
	HeartbeatInterval = 5 * time.Second
	// SilenceLimit is how long either side waits for a message before it drops the connection.
	SilenceLimit = 3 * HeartbeatInterval
)

// Limits of one execution. The runner cuts what is over them; the server refuses a runner that does not.
const (
	MaxStdout    = 4 << 20
	MaxStderr    = 1 << 20
	MaxFiles     = 50
	MaxFileBytes = 25 << 20 // all files together
	// MaxPart is the most text or file data in one message.
	MaxPart = 128 << 10
	// MaxCapacity is the most scripts that one device runs at once.
	MaxCapacity = 1000
)

// The interpreters, named as in the API.
const (
	Sh         = "SH"
	Bash       = "BASH"
	Python     = "PYTHON"
	PowerShell = "POWERSHELL"
)

// Message holds exactly one of its fields.
type Message struct {
	Heartbeat bool     `json:"heartbeat,omitempty"`
	Hello     *Hello   `json:"hello,omitempty"`
	Welcome   *Welcome `json:"welcome,omitempty"`
	// Offer, Accept, Stop and Release are ids of executions.
	Offer   string  `json:"offer,omitempty"`
	Accept  string  `json:"accept,omitempty"`
	Start   *Job    `json:"start,omitempty"`
	Output  *Output `json:"output,omitempty"`
	File    *File   `json:"file,omitempty"`
	Stop    string  `json:"stop,omitempty"`
	Done    *Done   `json:"done,omitempty"`
	Release string  `json:"release,omitempty"`
	Line    *Line   `json:"line,omitempty"`
	Reply   *Reply  `json:"reply,omitempty"`
	// Leaving says that the runner is shutting down and takes no more work.
	Leaving bool `json:"leaving,omitempty"`
	// Refusal is sent in place of Welcome, and says why. The runner tries again later.
	Refusal string `json:"refusal,omitempty"`
}

// Hello opens a connection.
type Hello struct {
	// Session names the runner's process. A new one tells the server that the old one's scripts are gone.
	Session  string `json:"session"`
	Version  string `json:"version"`
	Hostname string `json:"hostname"`
	// Platform is GOOS/GOARCH.
	Platform string `json:"platform"`
	// Capacity replaces the enrolled capacity, unless it is 0.
	Capacity     int      `json:"capacity,omitempty"`
	Interpreters []string `json:"interpreters"`
	// Held lists the executions that were started and are not yet released.
	Held    []string `json:"held,omitempty"`
	Leaving bool     `json:"leaving,omitempty"`
}

// Welcome answers Hello.
type Welcome struct {
	Device string `json:"device"`
	// Stored counts the Output messages that the server has of each held execution.
	Stored map[string]int `json:"stored,omitempty"`
}

// Job is everything needed to run a script once.
type Job struct {
	ID          string            `json:"id"`
	Interpreter string            `json:"interpreter"`
	Source      string            `json:"source"`
	Env         map[string]string `json:"env,omitempty"`
	// Secrets are environment variables whose values are masked in the output.
	Secrets map[string]string `json:"secrets,omitempty"`
	// Account is the operating-system account to run under; empty means the runner's own.
	Account       string `json:"account,omitempty"`
	TimeoutMillis int64  `json:"timeoutMs"`
}

// Output is a piece of what a script printed: valid UTF-8, with secrets masked.
type Output struct {
	ID string `json:"id"`
	// Seq counts from 0 within an execution.
	Seq    int    `json:"seq"`
	Stderr bool   `json:"stderr,omitempty"`
	Text   string `json:"text"`
}

// File is a part of an output file. Parts come in order, and all again on a new connection.
type File struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Ending says how an execution ended.
type Ending string

// The endings.
const (
	// Exited means that the script ended without the runner's doing; see the exit code.
	Exited     Ending = "exited"
	TimedOut   Ending = "timed_out"
	Stopped    Ending = "stopped"
	NotStarted Ending = "not_started"
	// Interrupted means that the runner stopped the script in order to shut down.
	Interrupted Ending = "interrupted"
)

// Done reports the outcome, after all output and files.
type Done struct {
	ID     string `json:"id"`
	Ending Ending `json:"ending"`
	// ExitCode is -1 when there is none, as after a signal.
	ExitCode int `json:"exitCode"`
	// Detail says in words why the script did not start, or how it exited.
	Detail string `json:"detail,omitempty"`
	// StdoutCut is set when standard output passed MaxStdout.
	StdoutCut bool `json:"stdoutCut,omitempty"`
	// StdoutMasked is set when Mask stands for a secret in it.
	StdoutMasked bool `json:"stdoutMasked,omitempty"`
	// Notes name what was cut or left out.
	Notes []string `json:"notes,omitempty"`
}

// Line is a line of JSON-RPC for a command's standard input. It is sent once, and gets one Reply.
type Line struct {
	ID      string `json:"id"`
	Session string `json:"session"`
	// Start is the command, in a session's first line.
	Start *Job `json:"start,omitempty"`
	// Text is empty to end the session.
	Text string `json:"text,omitempty"`
	// Await asks for the command's answer.
	Await bool `json:"await,omitempty"`
}

// Reply answers a Line.
type Reply struct {
	ID    string `json:"id"`
	Text  string `json:"text,omitempty"`
	Error string `json:"error,omitempty"`
}

// MaxLine is the longest answer of a command, in bytes.
const MaxLine = 4 << 20

// Mask stands for a secret in a script's output.
const Mask = "***"
