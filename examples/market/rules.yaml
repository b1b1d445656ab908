local: {users: [ann], discount: 25%}
volume: {above: 5000, discount: 10%}
rent: {matlab: 15%}
