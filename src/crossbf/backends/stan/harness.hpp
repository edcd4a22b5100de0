// Every Stan program is compiled inside this file, which adds two things to CmdStan.

// CmdStan calls new_model once it has read the data. Ours, below, stands in for stanc's.
#define new_model new_stanc_model
#include "program.hpp"
#undef new_model

#include <charconv>
#include <cstdlib>
#include <locale>

namespace crossbf {

// The file holds points as raw doubles, and its name with ".out" gets the density at each.
// Unlike CmdStan's log_prob, this keeps the constants of ~ and _lupdf, and takes no gradients.
bool write_densities(const stan::model::model_base& model, const std::string& path, long count) {
  std::ifstream points(path, std::ios::binary);
  std::ofstream densities(path + ".out", std::ios::binary);
  Eigen::VectorXd point(model.num_params_r());
  while (count-- && points.read(reinterpret_cast<char*>(point.data()), 8 * point.size())) {
    double value = stan::math::NEGATIVE_INFTY;
    try {
      value = model.log_prob_jacobian(point, nullptr);
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception&) {  // the sampler too rejects such a point
    }
    densities.write(reinterpret_cast<const char*>(&value), 8);
  }
  return points && densities.flush();
}

// Writes the fewest digits that lose nothing, several times as fast as a stream writes 17.
struct shortest_digits : std::num_put<char> {
#ifdef __cpp_lib_to_chars
  iter_type do_put(iter_type out, std::ios_base&, char, double value) const override {
    char text[32];
    return std::copy(text, std::to_chars(text, text + sizeof text, value).ptr, out);
  }
#endif
};

}  // namespace crossbf

stan::model::model_base& new_model(stan::io::var_context& data, unsigned int seed,
                                   std::ostream* messages) {
  stan::model::model_base& model = new_stanc_model(data, seed, messages);
  if (const char* path = std::getenv("CROSSBF_POINTS")) {
    std::exit(!crossbf::write_densities(model, path, std::atol(std::getenv("CROSSBF_COUNT"))));
  }
  std::locale::global(std::locale(std::locale(), new crossbf::shortest_digits));
  return model;
}
