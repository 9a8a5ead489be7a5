// Command plot draws the output of benchmarks as SVG: the median of each figure against the size.
//
//	plot instances|routes <benchmarks.txt
package main

import (
	"bufio"
	"fmt"
	"log"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const panelWidth, plotWidth, plotHeight = 290, 210, 150

// A panel draws its first series as a line, and the second, which is its baseline, as a dashed one.
type panel struct {
	title  string
	series []string
}

var panelsBySize = map[string][]panel{
	"instances": {
		{title: "Seconds; dashed, a bare client's", series: []string{"s", "baseline-s"}},
		{title: "The operator's CPU seconds", series: []string{"cpu-s"}},
		{title: "Its peak memory, MiB", series: []string{"peak-MiB"}},
	},
	"routes": {
		{title: "Many hosts, ms; dashed, minimal Envoy", series: []string{"NewRoute/hosts", "EnvoyAlone/hosts/minimal"}},
		{title: "The same for Envoy alone", series: []string{"EnvoyAlone/hosts/gatehouse", "EnvoyAlone/hosts/minimal"}},
		{title: "Envoy alone with one host", series: []string{"EnvoyAlone/paths/gatehouse", "EnvoyAlone/paths/minimal"}},
	},
}

// routeMedian matches the unit of a median among a number of routes.
var routeMedian = regexp.MustCompile(`^among-(\d+)-p50-ms$`)

// samples holds the measured values by series, and then by size.
type samples map[string]map[float64][]float64

func (s samples) add(series string, size, value float64) {
	if s[series] == nil {
		s[series] = map[float64][]float64{}
	}
	s[series][size] = append(s[series][size], value)
}

func read() samples {
	all := samples{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fields := strings.Fields(lines.Text())
		figures := map[string]float64{}
		for i := 2; i+1 < len(fields) && strings.HasPrefix(fields[0], "Benchmark"); i += 2 {
			figures[fields[i+1]], _ = strconv.ParseFloat(fields[i], 64)
		}
		for unit, value := range figures {
			if among := routeMedian.FindStringSubmatch(unit); among != nil {
				// The name ends with the number of CPUs.
				name, _, _ := strings.Cut(strings.TrimPrefix(fields[0], "Benchmark"), "-")
				size, _ := strconv.ParseFloat(among[1], 64)
				all.add(name, size, value)
			} else {
				all.add(unit, figures["instances"], value)
			}
		}
	}
	return all
}

func (s samples) median(series string, size float64) float64 {
	values := slices.Sorted(slices.Values(s[series][size]))
	if len(values) == 0 {
		log.Fatalf("the input has no %s at %v", series, size)
	}
	return values[len(values)/2]
}

func main() {
	unit := os.Args[len(os.Args)-1]
	panels := panelsBySize[unit]
	if panels == nil {
		log.Fatal("usage: plot instances|routes")
	}
	all := read()
	sizes := slices.Sorted(maps.Keys(all[panels[0].series[0]]))
	if len(sizes) < 2 {
		log.Fatal("the input has fewer than two sizes")
	}
	largest := slices.Max(sizes)
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d 220" font-family="sans-serif" font-size="11">`+"\n", 3*panelWidth)
	fmt.Println(`<rect width="100%" height="100%" fill="white"/>`)
	for i, p := range panels {
		var top float64
		for _, series := range p.series {
			top = max(top, all.median(series, largest))
		}
		fmt.Printf(`<g transform="translate(%d 30)"><text y="-12" font-weight="bold">%s</text><path d="M0 0V%dH%d" fill="none" stroke="#888"/>`+"\n",
			i*panelWidth+40, p.title, plotHeight, plotWidth)
		for _, share := range []float64{0, .5, 1} {
			fmt.Printf(`<text x="-5" y="%.0f" text-anchor="end">%.0f</text><text x="%.0f" y="%d" text-anchor="middle">%.0f</text>`+"\n",
				(1-share)*plotHeight+4, share*top, share*plotWidth, plotHeight+15, share*largest)
		}
		for dashes, series := range p.series {
			var points []string
			for _, size := range sizes {
				x := size / largest * plotWidth
				y := (1 - all.median(series, size)/top) * plotHeight
				points = append(points, fmt.Sprintf("%.1f,%.1f", x, y))
				fmt.Printf(`<circle cx="%.1f" cy="%.1f" r="2.5" fill="#1660a8"/>`, x, y)
			}
			fmt.Printf(`<polyline points="%s" fill="none" stroke="#1660a8" stroke-dasharray="%d"/>`+"\n", strings.Join(points, " "), 4*dashes)
		}
		fmt.Printf(`<text x="%d" y="%d" text-anchor="middle">%s</text></g>`+"\n", plotWidth/2, plotHeight+32, unit)
	}
	fmt.Println("</svg>")
}
