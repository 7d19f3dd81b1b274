"""Route handwritten digits between a cheap model and a dear one, hearing only "right" or "wrong".

Then the cheap model breaks, and the router has to notice.

The digits are UCI's (Alpaydin and Kaynak, 1998), and ship with scikit-learn. Prices are made up.

    pip install ".[learn]"
    python examples/routing.py
"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from askless.learn import Router

PRICES = {"cheap": 0.01, "dear": 0.2}  # where a right answer is worth 1
TRAINING_ROWS = 400


def main():
    images, digits = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(digits))
    train, stream = order[:TRAINING_ROWS], order[TRAINING_ROWS:]
    thumbnails = images.reshape(-1, 4, 2, 4, 2).mean(axis=(2, 4)).reshape(-1, 16) / 16
    cheap = LogisticRegression().fit(thumbnails[train], digits[train])
    dear = SVC().fit(images[train], digits[train])
    right = {
        "cheap": cheap.predict(thumbnails) == digits,
        "dear": dear.predict(images) == digits,
    }
    # Features must cost little. These are the cheap model's chances for its two favourites.
    features = np.sort(cheap.predict_proba(thumbnails))[:, -2:]

    router = Router(list(PRICES), costs=PRICES, seed=0)

    def route(right):
        picks = []
        for item in stream:
            choice = router.choose(features[item])
            router.learn(features[item], choice, reward=right[choice.action][item])
            picks.append(choice.action)
        return picks

    print(f"{len(stream):,} digits, learning included.\n")
    before = compare(route(right), right, stream)

    print("\nThe same digits again, but the cheap model now gets its pictures upside down.\n")
    right["cheap"] = cheap.predict(thumbnails[:, ::-1]) == digits
    after = compare(route(right), right, stream)

    print(f"\n{router.report()}")
    return before, after


def compare(picks, right, stream):
    """Print and return what the router's picks gained, beside always picking one model."""
    policies = {f"always {name}": [name] * len(stream) for name in PRICES} | {"router": picks}
    print(f"{'':14}{'right':>7}{'price':>8}{'right less price':>19}")
    gains = {}
    for name, actions in policies.items():
        share = np.mean([right[action][item] for action, item in zip(actions, stream, strict=True)])
        price = np.mean([PRICES[action] for action in actions])
        gains[name] = share - price
        print(f"{name:14}{share:7.1%}{price:8.3f}{gains[name]:19.3f}")
    return gains


if __name__ == "__main__":
    main()
