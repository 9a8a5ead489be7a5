// Command plot draws the output of BenchmarkProvision as SVG: the median of each figure against the number of instances.
package main

import (
	"bufio"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

const panelWidth, plotWidth, plotHeight = 290, 210, 150

// samples holds the measured values by unit, and then by the number of instances.
type samples map[string]map[float64][]float64

func read() samples {
	all := samples{}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fields := strings.Fields(lines.Text())
		figures := map[string]float64{}
		for i := 2; i+1 < len(fields) && strings.HasPrefix(fields[0], "BenchmarkProvision"); i += 2 {
			figures[fields[i+1]], _ = strconv.ParseFloat(fields[i], 64)
		}
		for unit, value := range figures {
			if all[unit] == nil {
				all[unit] = map[float64][]float64{}
			}
			all[unit][figures["instances"]] = append(all[unit][figures["instances"]], value)
		}
	}
	return all
}

func (s samples) median(unit string, size float64) float64 {
	values := slices.Sorted(slices.Values(s[unit][size]))
	return values[len(values)/2]
}

func main() {
	all := read()
	sizes := slices.Sorted(maps.Keys(all["s"]))
	if len(sizes) < 2 {
		log.Fatal("the input has fewer than two sizes")
	}
	largest := slices.Max(sizes)
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d 220" font-family="sans-serif" font-size="11">`+"\n", 3*panelWidth)
	fmt.Println(`<rect width="100%" height="100%" fill="white"/>`)
	for i, panel := range [][]string{{"Seconds; dashed, a bare client's", "s", "baseline-s"}, {"The operator's CPU seconds", "cpu-s"}, {"Its peak memory, MiB", "peak-MiB"}} {
		top := all.median(panel[1], largest)
		fmt.Printf(`<g transform="translate(%d 30)"><text y="-12" font-weight="bold">%s</text><path d="M0 0V%dH%d" fill="none" stroke="#888"/>`+"\n",
			i*panelWidth+40, panel[0], plotHeight, plotWidth)
		for _, share := range []float64{0, .5, 1} {
			fmt.Printf(`<text x="-5" y="%.0f" text-anchor="end">%.0f</text><text x="%.0f" y="%d" text-anchor="middle">%.0f</text>`+"\n",
				(1-share)*plotHeight+4, share*top, share*plotWidth, plotHeight+15, share*largest)
		}
		for dashes, unit := range panel[1:] {
			var points []string
			for _, size := range sizes {
				x := size / largest * plotWidth
				y := (1 - all.median(unit, size)/top) * plotHeight
				points = append(points, fmt.Sprintf("%.1f,%.1f", x, y))
				fmt.Printf(`<circle cx="%.1f" cy="%.1f" r="2.5" fill="#1660a8"/>`, x, y)
			}
			fmt.Printf(`<polyline points="%s" fill="none" stroke="#1660a8" stroke-dasharray="%d"/>`+"\n", strings.Join(points, " "), 4*dashes)
		}
		fmt.Printf(`<text x="%d" y="%d" text-anchor="middle">instances</text></g>`+"\n", plotWidth/2, plotHeight+32)
	}
	fmt.Println("</svg>")
}
