package nvdec

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/zerocam/zerocam/internal/camera/network/coded"
)

func pictureAt(order int) picture {
	return picture{unit: &coded.Unit{Time: time.Duration(order)}, order: order}
}

// shownOrders returns the orders of the ready pictures that are not late.
func shownOrders(r *reorderer) []int {
	var orders []int
	for _, p := range r.ready {
		if !p.isLate {
			orders = append(orders, p.order)
		}
	}
	return orders
}

// shuffledOrders returns the numbers below count, of which at most depth overtake any other.
func shuffledOrders(random *rand.Rand, count, depth int) []int {
	var orders []int
	for len(orders) < count {
		start := len(orders)
		for _, offset := range random.Perm(min(depth+1, count-start)) {
			orders = append(orders, start+offset)
		}
	}
	return orders
}

func TestPicturesComeOutInOrderAndWithoutNeedlessDelay(t *testing.T) {
	const count = 60
	random := rand.New(rand.NewPCG(1, 2))

	for range 200 {
		needed := random.IntN(5)
		isStated := random.IntN(2) == 0
		var r reorderer
		if isStated {
			r.depth = needed
		}

		orders := shuffledOrders(random, count, needed)
		for _, order := range orders {
			r.add(pictureAt(order))
			if len(r.held) > needed {
				t.Fatalf("%d pictures of %v are held, and %d are enough", len(r.held), orders, needed)
			}
		}
		r.flush()

		shown := shownOrders(&r)
		if !slices.IsSorted(shown) || len(r.ready) != count || (isStated && len(shown) != count) {
			t.Fatalf("%v are shown as %v", orders, shown)
		}
	}
}

func TestOrdersThatStartAnewLoseNoPicture(t *testing.T) {
	var r reorderer
	for i, order := range []int{0, 2, 4, 0, 2} {
		r.add(picture{unit: &coded.Unit{Time: time.Duration(i)}, order: order})
	}
	r.flush()

	if shown := shownOrders(&r); !slices.Equal(shown, []int{0, 2, 4, 0, 2}) {
		t.Errorf("the pictures are shown as %v", shown)
	}
}
