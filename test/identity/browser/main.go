// Command browser drives a headless Chromium for tests. It resolves every name under .test to loopback, and no other name.
//
// Each line of its input is "open URL", "login USER" or "eval SCRIPT". For each, it prints a page as one line of JSON.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

type page struct {
	Status int64
	URL    string
	// Text is the page's text, or the result of the script.
	Text string
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium-headless-shell"),
		chromedp.NoSandbox,
		chromedp.IgnoreCertErrors,
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP *.test 127.0.0.1, MAP * ~NOTFOUND"),
	)
	ctx, stopAllocator := chromedp.NewExecAllocator(ctx, options...)
	defer stopAllocator()
	ctx, stopBrowser := chromedp.NewContext(ctx)
	defer stopBrowser()

	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		verb, argument, _ := strings.Cut(lines.Text(), " ")
		shown, err := step(ctx, verb, argument)
		if err != nil {
			return fmt.Errorf("%s: %w", lines.Text(), err)
		}
		if err := json.NewEncoder(os.Stdout).Encode(shown); err != nil {
			return err
		}
	}
	return lines.Err()
}

func step(ctx context.Context, verb, argument string) (shown page, err error) {
	script := "document.body.innerText"
	var steps []chromedp.Action[chromedp.Void]
	switch verb {
	case "open":
		steps = append(steps, chromedp.Navigate(argument))
	case "login":
		steps = append(steps, chromedp.SendKeys("#username", argument), chromedp.SendKeys("#password", "password"), chromedp.Click("button"))
	case "eval":
		script = argument
	default:
		return shown, fmt.Errorf("unknown command %q", verb)
	}
	if len(steps) > 0 {
		response, err := chromedp.RunResponse(ctx, steps...)
		if err != nil {
			return shown, err
		}
		shown.Status = response.Status
	}
	shown.URL, err = chromedp.Run(ctx, chromedp.Location())
	if err == nil {
		shown.Text, err = chromedp.Run(ctx, chromedp.Evaluate[string](script))
	}
	return shown, err
}
