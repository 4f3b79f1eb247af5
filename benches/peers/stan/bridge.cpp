// Takes the place of CmdStan's main.cpp, so that a model builds as a library that stan.py can call.
// Stan then works from memory to memory: no start-up, parsing or CSV is in its times.
//
// Functions that return int give 0 on success, and print the cause of a failure.

#include <stan/callbacks/logger.hpp>
#include <stan/io/empty_var_context.hpp>
#include <stan/io/json/json_data.hpp>
#include <stan/model/gradient.hpp>
#include <stan/model/model_base.hpp>
#include <stan/services/sample/hmc_nuts_diag_e_adapt.hpp>

#include <fstream>
#include <iostream>
#include <memory>

stan::model::model_base& new_model(stan::io::var_context& data, unsigned int seed, std::ostream* messages);

namespace {

using Vector = Eigen::VectorXd;
using In = Eigen::Map<const Vector>;
using Out = Eigen::Map<Vector>;

std::unique_ptr<stan::json::json_data> data;
std::unique_ptr<stan::model::model_base> model;

template <class Work>
int guarded(Work work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << std::endl;
    return -1;
  }
}

// Appends each draw to the caller's buffer.
struct MemoryWriter : stan::callbacks::writer {
  double* next;
  explicit MemoryWriter(double* buffer) : next(buffer) {}
  using writer::operator();
  void operator()(const std::vector<double>& draw) override { next = std::copy(draw.begin(), draw.end(), next); }
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int read_data(const char* path) {
  return guarded([&] {
    std::ifstream file(path);
    data = std::make_unique<stan::json::json_data>(file);
  });
}

// Runs the program's data and transformed data blocks.
int build_model() {
  return guarded([] { model.reset(&new_model(*data, 0, &std::cerr)); });
}

int dimension() { return model->num_params_r(); }

// The names of the parameters, and with `derived` those of the transformed parameters, separated by spaces.
const char* names(bool derived) {
  static std::string joined;
  std::vector<std::string> list;
  model->constrained_param_names(list, derived, derived);
  joined.clear();
  for (const auto& name : list) joined += name + ' ';
  return joined.c_str();
}

int unconstrain(const double* values, int count, double* position) {
  return guarded([&] {
    Vector result(dimension());
    model->unconstrain_array(In(values, count), result, &std::cerr);
    Out(position, dimension()) = result;
  });
}

// The log density without the Jacobian of the constraints.
int log_joint(const double* position, double* value) {
  return guarded([&] {
    Vector point = In(position, dimension());
    *value = model->log_prob(point, &std::cerr);
  });
}

// Evaluates the gradient as the sampler does, `repeats` times at each of `count` positions.
int gradients(const double* positions, int count, int repeats) {
  return guarded([&] {
    std::vector<Vector> points;
    for (int i = 0; i < count; ++i) points.emplace_back(In(positions + i * dimension(), dimension()));
    Vector gradient(dimension());
    double value;
    for (int repeat = 0; repeat < repeats; ++repeat)
      for (const auto& point : points) stan::model::gradient(*model, point, value, gradient);
  });
}

// One chain of CmdStan's `sample` with its defaults. A row of `draws` holds the sampler's seven columns,
// then the values that `names(true)` lists.
int sample(unsigned int seed, unsigned int chain, int warmup, int count, double* draws) {
  return guarded([&] {
    stan::io::empty_var_context no_start;
    stan::callbacks::interrupt interrupt;
    stan::callbacks::logger silent;
    stan::callbacks::writer discard;
    MemoryWriter writer(draws);
    int status = stan::services::sample::hmc_nuts_diag_e_adapt(
        *model, no_start, seed, chain, /*init_radius=*/2, warmup, count, /*num_thin=*/1, /*save_warmup=*/false,
        /*refresh=*/0, /*stepsize=*/1, /*stepsize_jitter=*/0, /*max_depth=*/10, /*delta=*/0.8, /*gamma=*/0.05,
        /*kappa=*/0.75, /*t0=*/10, /*init_buffer=*/75, /*term_buffer=*/50, /*window=*/25, interrupt, silent,
        discard, writer, discard);
    if (status != 0) throw std::runtime_error("Stan's sampler failed with status " + std::to_string(status));
  });
}

// The two callbacks that nutpie's sampler takes. To it, a positive status means "step back".
int nutpie_gradient(size_t size, const double* position, double* gradient, double* value, const void*) {
  static Vector point, result;
  try {
    point = In(position, size);
    stan::model::gradient(*model, point, *value, result);
  } catch (const std::domain_error&) {
    return 1;
  }
  Out(gradient, size) = result;
  return std::isfinite(*value) && result.allFinite() ? 0 : 1;
}

int nutpie_expand(size_t size, size_t count, const double* position, double* values, const void*) {
  return guarded([&] {
    static stan::rng_t unused = stan::services::util::create_rng(0, 0);
    Vector point = In(position, size), result;
    model->write_array(unused, point, result);
    Out(values, count) = result;
  });
}
}
#pragma GCC visibility pop
